//! Talking with the program in a pane: messages, secrets, questions and turns at a REPL.
//!
//! All of it goes by what the program is seen to do, and not by how long it takes. A [`probe`] asks
//! tmux and its machine who is [`reading`] the terminal, and may add what the screen shows. Pure
//! rules decide from those whether input has been [`read`], and whether there is a [`question`].

mod message;
mod probe;
mod question;
mod read;
mod reading;
mod repl;
mod secret;
mod submit;

pub use question::Question;
pub(super) use question::QuestionWait;
pub use reading::Reading;
pub use repl::Repl;
