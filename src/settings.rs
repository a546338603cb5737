//! Options, hooks, the environment, key bindings and who may use a server.
//!
//! [`Options`], [`Hooks`] and [`Environment`] work alike wherever they are set. The server or a
//! handle returns a view of its own, as [`Window::options`](crate::Window::options) does.
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! server.session_options().set("history-limit", 50_000)?;
//!
//! let options = work.session.options();
//! assert_eq!(options.get("history-limit")?, Some(50_000));
//! assert_eq!(options.get_local::<u32>("history-limit")?, None);
//! # Ok::<(), tmuxkit::Error>(())
//! ```

pub use crate::objects::server::{Access, AccessRule};
pub use crate::objects::settings::{
    Binding, BindingInfo, Bindings, EnvValue, Environment, FromOption, HookInfo, Hooks, Options,
    ToOption,
};
pub use crate::objects::tool::status_program;
