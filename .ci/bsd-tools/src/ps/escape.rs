//! How bytes that cannot be printed are shown. Each system calls `vis` with flags of its own.

use std::sync::LazyLock;

use crate::system::System;

pub fn escape(system: System, text: &[u8]) -> String {
    static IS_UTF8: LazyLock<bool> = LazyLock::new(|| super::locale("LC_CTYPE").ends_with("UTF-8"));
    escape_in(system, text, *IS_UTF8)
}

fn escape_in(system: System, text: &[u8], is_utf8: bool) -> String {
    let mut shown = String::new();
    let escaped = |&byte: &u8| escape_byte(system, byte);
    for chunk in text.utf8_chunks() {
        for letter in chunk.valid().chars() {
            if letter != '\\' && !letter.is_control() && (is_utf8 || letter.is_ascii()) {
                shown.push(letter);
            } else {
                shown.extend(letter.to_string().as_bytes().iter().map(escaped));
            }
        }
        shown.extend(chunk.invalid().iter().map(escaped));
    }
    shown
}

/// macOS has `VIS_NOSLASH` (`print.c`), and the others `VIS_CSTYLE` (`fmt.c`, `utf8.c`).
fn escape_byte(system: System, byte: u8) -> String {
    const C_LETTERS: &[u8] = b"abtnvfr";
    let slash = if system == System::MacOs { "" } else { "\\" };
    match (byte, system) {
        (0xa0, _) | (b'\t' | b'\n', System::MacOs) | (b'\t', System::FreeBsd) => {
            format!("\\{byte:03o}")
        }
        (b'\\', _) => format!("{slash}\\"),
        (7..=13, System::FreeBsd | System::OpenBsd) => {
            format!("\\{}", char::from(C_LETTERS[usize::from(byte - 7)]))
        }
        _ => {
            let meta = if byte.is_ascii() { "" } else { "M" };
            match byte & 0x7f {
                low @ (..0x20 | 0x7f) => format!("{slash}{meta}^{}", char::from(low ^ 0x40)),
                low => format!("{slash}{meta}-{}", char::from(low)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_escapes_in_its_own_way() {
        for (system, shown) in [
            (System::MacOs, r"a \ \011\012^M^[ M-CM-)"),
            (System::FreeBsd, r"a \\ \011\n\r\^[ \M-C\M-)"),
            (System::OpenBsd, r"a \\ \t\n\r\^[ \M-C\M-)"),
        ] {
            let text = "a \\ \t\n\r\x1b é".as_bytes();
            assert_eq!(escape_in(system, text, false), shown);
            assert!(escape_in(system, text, true).ends_with(" é"));
        }
    }
}
