//! The least that a call can cost: one line to a control client, and the lines that come back.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::Outcome;

pub struct BareControl {
    client: Child,
    input: ChildStdin,
    output: RefCell<BufReader<ChildStdout>>,
}

impl BareControl {
    pub fn attach(socket: &str) -> Outcome<Self> {
        let mut client = Command::new("tmux")
            .args(["-S", socket, "-C", "attach-session", "-t", "$0"])
            .args(["-f", "no-output,ignore-size"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let input = client.stdin.take().ok_or("no stdin")?;
        let output = BufReader::new(client.stdout.take().ok_or("no stdout")?).into();
        let control = Self {
            client,
            input,
            output,
        };
        control.read_reply()?;
        Ok(control)
    }

    /// `words`, none of which has a single quote, as a line for [`run`](Self::run).
    pub fn line(words: &[&str]) -> String {
        let quote = |word: &&str| match word.contains('#') {
            true => format!("'{word}'"),
            false => word.to_string(),
        };
        words.iter().map(quote).collect::<Vec<_>>().join(" ") + "\n"
    }

    pub fn run(&self, line: &str) -> Outcome {
        (&self.input).write_all(line.as_bytes())?;
        self.read_reply()
    }

    fn read_reply(&self) -> Outcome {
        let mut output = self.output.borrow_mut();
        let mut line = Vec::new();
        while !line.starts_with(b"%end ") {
            line.clear();
            if output.read_until(b'\n', &mut line)? == 0 || line.starts_with(b"%error ") {
                return Err("the control client failed".into());
            }
        }
        Ok(())
    }
}

impl Drop for BareControl {
    fn drop(&mut self) {
        // An empty line detaches it.
        let _ = self.input.write_all(b"\n");
        let _ = self.client.wait();
    }
}
