//! What several examples in the reference have in common.

/// The hidden start of an example in which somebody has attached `client` to the session `work`.
/// Their terminal is the pane `terminal`, on another server.
///
/// Given a text and keys, they press those keys once they see that text.
macro_rules! with_a_client {
    () => {
        r##"# let server = tmuxkit::testing::TestServer::new()?;
# let work = server.new_session("work")?;
# let patience = std::time::Duration::from_secs(30);
# let person = server.attach(&work.session)?;
# let (client, terminal) = (person.client(), person.terminal());"##
    };
    ($shown:literal => $keys:literal) => {
        concat!(
            $crate::objects::example::with_a_client!(),
            "\n# let theirs = terminal.clone();",
            "\n# std::thread::spawn(move || {",
            "\n#     theirs.wait_for_text(",
            stringify!($shown),
            ", patience)?;",
            "\n#     theirs.send_text(",
            stringify!($keys),
            ")",
            "\n# });",
        )
    };
}

pub(super) use with_a_client;
