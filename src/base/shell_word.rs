//! Quoting for a shell that the user has chosen.

/// `text` as one word, whether a Bourne shell, fish or csh reads it.
pub(crate) fn shell_word(text: &[u8]) -> Vec<u8> {
    let mut word = vec![b'\''];
    for &byte in text {
        match byte {
            // Within single quotes, fish reads a backslash and csh reads `!`.
            b'\'' | b'\\' | b'!' => word.extend([b'\'', b'\\', byte, b'\'']),
            _ => word.push(byte),
        }
    }
    word.push(b'\'');
    word
}
