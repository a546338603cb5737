//! What several examples in the reference have in common.

/// The hidden start of an example in which somebody has attached to the session `work`. Their
/// terminal is the pane `terminal`, on another server.
macro_rules! with_a_client {
    () => {
        r##"# let server = tmuxkit::testing::TestServer::new()?;
# let work = server.new_session("work")?;
# let patience = std::time::Duration::from_secs(30);
# let tmux = std::env::var_os("TMUXKIT_TEST_TMUX").filter(|path| !path.is_empty());
# let attach = tmuxkit::NewSession::new()
#     .shell(r#"TERM=screen "$BINARY" -S "$SOCKET" attach; read line"#)
#     .env("BINARY", tmux.unwrap_or("tmux".into()))
#     .env("SOCKET", server.socket_path());
# let outer = tmuxkit::testing::TestServer::new()?;
# let terminal = outer.new_session(attach)?.pane;
# terminal.wait_for_text("[work]", patience)?;"##
    };
}

pub(super) use with_a_client;
