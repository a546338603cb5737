//! SipHash-1-3 with a key of zero.
//!
//! The standard library's hasher may change with any Rust release, and programs that were built by
//! different ones must agree on a channel's variable, and on tokens.

const WORD: usize = size_of::<u64>();

pub(crate) fn hash(message: &[u8]) -> u64 {
    let mut state = State([
        0x736f_6d65_7073_6575,
        0x646f_7261_6e64_6f6d,
        0x6c79_6765_6e65_7261,
        0x7465_6462_7974_6573,
    ]);
    let (words, rest) = message.as_chunks::<WORD>();
    for word in words {
        state.absorb(*word);
    }
    let mut last = [0; WORD];
    last[..rest.len()].copy_from_slice(rest);
    last[WORD - 1] = message.len().to_le_bytes()[0];
    state.absorb(last);
    state.finish()
}

struct State([u64; 4]);

impl State {
    fn absorb(&mut self, word: [u8; WORD]) {
        let word = u64::from_le_bytes(word);
        self.0[3] ^= word;
        self.round();
        self.0[0] ^= word;
    }

    fn finish(mut self) -> u64 {
        self.0[2] ^= 0xff;
        for _ in 0..3 {
            self.round();
        }
        self.0.into_iter().fold(0, |hash, word| hash ^ word)
    }

    fn round(&mut self) {
        self.mix(0, 1, 13);
        self.0[0] = self.0[0].rotate_left(32);
        self.mix(2, 3, 16);
        self.mix(0, 3, 21);
        self.mix(2, 1, 17);
        self.0[2] = self.0[2].rotate_left(32);
    }

    fn mix(&mut self, sum: usize, rotated: usize, bits: u32) {
        self.0[sum] = self.0[sum].wrapping_add(self.0[rotated]);
        self.0[rotated] = self.0[rotated].rotate_left(bits) ^ self.0[sum];
    }
}
