//! What the model's windows hold: panes, and a layout.

use std::collections::BTreeSet;
use std::mem;

use super::{KnownPane, Life, Model};
use crate::base::id::{PaneId, WindowId};
use crate::objects::pane::Pane;
use crate::objects::window::Window;
use crate::watch::events::event::Event;
use crate::watch::events::server::entry::{PaneView, Place, View};

impl Model {
    /// Takes in a view that a hook had of the window at `place`.
    pub fn see(&mut self, place: Place, view: &View) {
        if self.has_window(place.window) {
            self.fill_window(place.window, view, place.pane);
        } else if self.meet_window(place.window) {
            for pane in &view.panes {
                self.pane_ids.note(pane.pane.0);
            }
            let views = self.early.entry(place.window).or_default();
            views.push((place, view.clone()));
        }
    }

    /// Gives a window the panes and the layout of `view`. `first_active` counts only in a new one.
    pub(super) fn fill_window(&mut self, id: WindowId, view: &View, first_active: PaneId) {
        let Some(known) = self.windows.get_mut(&id) else {
            return;
        };
        known.active.get_or_insert(first_active);
        let old_layout = known.layout.replace(view.layout.clone());
        let panes = BTreeSet::from_iter(view.panes.iter().map(|it| it.pane));
        for pane in &known.panes - &panes {
            self.remove_pane(pane);
        }
        for pane in &view.panes {
            self.put_pane(id, pane);
        }
        if old_layout.is_some_and(|old| old != view.layout) {
            let window = Window::new(&self.daemon, id);
            self.tell(Event::LayoutChanged { window });
        }
    }

    fn put_pane(&mut self, window: WindowId, now: &PaneView) {
        let then = self.panes.get(&now.pane).cloned();
        let (handle, pane) = self.handles(window, now.pane);
        if then.as_ref().is_none_or(|then| then.window != window) {
            self.remove_pane(now.pane);
            self.pane_ids.note(now.pane.0);
            if let Some(known) = self.windows.get_mut(&window) {
                known.panes.insert(now.pane);
            }
            let (window, pane) = (handle, pane.clone());
            self.tell(Event::PaneAdded { pane, window });
        }
        let (old_mode, old_life) = then.map_or((None, Life::Running), |it| (it.mode, it.life));
        if old_mode != now.mode {
            let (pane, mode) = (pane.clone(), now.mode.clone());
            self.tell(Event::PaneModeChanged { pane, mode });
        }
        let life = match (now.dead, old_life) {
            (false, _) => Life::Running,
            (true, Life::Running) => {
                self.tell(Event::PaneDied { pane });
                Life::SeenDead
            }
            (true, unchanged) => unchanged,
        };
        let mode = now.mode.clone();
        let known = KnownPane { window, mode, life };
        self.panes.insert(now.pane, known);
    }

    pub(super) fn remove_pane(&mut self, id: PaneId) {
        if let Some(KnownPane { window, .. }) = self.panes.remove(&id) {
            if let Some(known) = self.windows.get_mut(&window) {
                known.panes.remove(&id);
            }
            let (window, pane) = self.handles(window, id);
            self.tell(Event::PaneRemoved { pane, window });
        }
    }

    pub fn activate_pane(&mut self, window: WindowId, pane: PaneId) {
        let known = self.windows.get_mut(&window);
        if let Some(known) = known.filter(|known| known.panes.contains(&pane))
            && known.active.replace(pane) != Some(pane)
        {
            let (window, pane) = self.handles(window, pane);
            self.tell(Event::ActivePaneChanged { window, pane });
        }
    }

    /// Takes in a hook's word that a pane has died. A respawn has no hook, so a pane that is known
    /// to be dead can die again.
    pub fn hear_of_death(&mut self, id: PaneId) {
        if let Some(known) = self.panes.get_mut(&id)
            && mem::replace(&mut known.life, Life::Dead) != Life::SeenDead
        {
            let pane = Pane::new(&self.daemon, id);
            self.tell(Event::PaneDied { pane });
        }
    }
}
