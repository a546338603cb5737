//! The calls that may take more than one invocation. Any other fails its test if it does.

/// The starts of the names of the calls that wait, follow output, or run or talk with a program.
#[rustfmt::skip]
const MANY_STEPS: &[&str] = &[
    "channel::wait", "format_watch::", "job::", "log::", "recording::", "repl::", "wait_set::",
    "pane::log", "pane::mirror", "pane::pipe_to_file", "pane::record", "pane::repl", "pane::run",
    "pane::send_line_with_pause", "pane::send_secret", "pane::start", "pane::submit",
    "pane::terminate", "pane::wait_", "pane::watch", "server::events", "session::events",
    // They wait for the programs to be told.
    "pane::resize", "window::resize",
    // Here these time out, and then tidy up.
    "client::confirm", "client::menu", "client::prompt",
];

/// The calls whose page in the reference says that they read first, or take several.
#[rustfmt::skip]
const DOCUMENTED: &[&str] = &[
    "bindings::unbind", "buffers::append", "buffers::delete", "buffers::rename",
    "client::copy_to_clipboard", "client::switch_to_shared_window",
    "hooks::append", "hooks::ensure", "hooks::fire", "hooks::set", "hooks::unset", "options::set",
    "pane::click", "pane::join", "pane::paste_buffer", "pane::release", "pane::respawn",
    "pane::send", "pane::send_focus", "pane::send_keys_synchronized", "pane::send_mouse",
    "pane::send_prefix", "pane::split_kept",
    "server::access_list", "server::clear_prompt_history", "server::find_or_create_session",
    "server::grant_access", "server::group", "server::kill", "server::new_session_grouped",
    "server::new_session_in_a_group", "server::new_session_in_steps", "server::prompt_history",
    "server::resume", "server::revoke_access",
    "session::kill", "session::kill_others", "session::new_window_held",
    "session::new_window_logged", "session::renumber",
    "window::arrange", "window::kill", "window::respawn", "winlink::kill_others",
];

/// Whether `call`, such as `pane::kill`, may take more than one. Where a daemon and its machine
/// cannot check a client within a call, each call on one `lists_clients` first.
pub fn may_take_several(call: &str, lists_clients: bool) -> bool {
    DOCUMENTED.contains(&call)
        || MANY_STEPS.iter().any(|start| call.starts_with(start))
        || (lists_clients && call.starts_with("client::"))
}
