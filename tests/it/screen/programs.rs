//! Real programs, driven by keys and the mouse as a person would.

use tmuxkit::anstyle::{AnsiColor, Effects, Style};

use crate::fixture::*;

/// Starts the shell line `program` in a pane of 40 columns by 10 rows, and waits for it to show
/// `text` and to ask for the mouse.
fn start(program: &str, text: &str) -> Outcome<(testing::TestServer, Pane, Screen)> {
    let server = testing::TestServer::isolated()?;
    let options = NewSession::new().dir(server.dir()).size(40, 10);
    let pane = server
        .new_session(options.shell(program).drain_on_exit())?
        .pane;
    let is_up = |screen: &Screen| screen.modes().mouse && screen.find(text).is_some();
    let screen = pane.wait_for_screen(is_up, LONG)?;
    Ok((server, pane, screen))
}

fn style_of(screen: &Screen, text: &str) -> Style {
    let cell = screen.find(text).and_then(|at| screen.cell(at));
    cell.map(Cell::style).unwrap_or_default()
}

fn has(screen: &Screen, text: &str, effect: Effects) -> bool {
    style_of(screen, text).get_effects().contains(effect)
}

#[test]
fn a_drag_selects_in_neovim() -> Outcome {
    skip_unless_installed!("nvim");
    let settings = "set mouse=a | call setline(1, \"one two three\")";
    let (_server, pane, screen) = start(&format!("nvim --clean -n -c '{settings}'"), "three")?;
    let two = screen.find("two").unwrap();
    pane.send_mouse(Mouse::drag(two, Point::new(0, two.column + 2)))?;
    pane.wait_for_text("VISUAL", LONG)?;
    pane.send_text("U")?;
    pane.wait_for_text("one TWO three", LONG)?;
    Ok(())
}

#[test]
fn vim_edits_selects_and_follows_a_resize() -> Outcome {
    skip_unless_installed!("vim");
    let settings = "set mouse=a ttymouse=sgr | hi Visual cterm=NONE ctermbg=4";
    let (_server, pane, screen) = start(&format!("vim --clean -c '{settings}' a"), "New")?;
    assert!(screen.modes().alternate);

    pane.send(
        Input::new()
            .text("i日本 one two")
            .key(Key::Escape)
            .text("0"),
    )?;
    let is_home = |screen: &Screen| screen.cursor() == Some(Point::new(0, 0));
    let screen = pane.wait_for_screen(
        |screen| screen.find("two").is_some() && is_home(screen),
        LONG,
    )?;
    let two = screen.find("two").unwrap();
    pane.click(two)?;
    pane.wait_for_screen(|screen| screen.cursor() == Some(two), LONG)?;

    pane.send_mouse(Mouse::drag(
        screen.find("one").unwrap(),
        Point::new(0, two.column - 1),
    ))?;
    let blue = Some(AnsiColor::Blue.into());
    let screen = pane.wait_for_screen(
        |screen| style_of(screen, "one").get_bg_color() == blue,
        LONG,
    )?;
    assert_eq!(style_of(&screen, "two"), Style::new());
    pane.send_text("d")?;
    pane.wait_for_screen(|screen| screen.row(0).unwrap() == "日本 two", LONG)?;

    pane.window()?.resize(50, 6)?;
    pane.wait_for_screen(|screen| screen.row(5).unwrap().ends_with("All"), LONG)?;
    pane.send_line(":echo 'columns:' &columns")?;
    pane.wait_for(Wait::text("columns: 50").on_screen(), LONG)?;
    pane.send_line(":q!")?;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(0));
    Ok(())
}

#[test]
fn less_scrolls_by_the_wheel_and_marks_what_it_finds() -> Outcome {
    skip_unless_installed!("less");
    let (_server, pane, _) = start("seq 100 >book; less --mouse --wheel-lines=3 book", "book")?;
    let screen = pane.wait_for_screen(|screen| screen.cursor() == Some(Point::new(9, 4)), LONG)?;
    assert!(has(&screen, "book", Effects::INVERT), "{screen:?}");

    pane.send_mouse(Mouse::wheel_down(Point::new(0, 0)))?;
    pane.wait_for_screen(|screen| screen.row(0).unwrap() == "4", LONG)?;
    pane.send(Input::new().text("/50").key(Key::Enter))?;
    let screen = pane.wait_for_screen(|screen| screen.region(..2, ..) == "50\n51", LONG)?;
    assert!(has(&screen, "50", Effects::INVERT) && !has(&screen, "51", Effects::INVERT));
    pane.send_keys([Key::Char('q')])?;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(0));
    Ok(())
}

#[test]
fn fzf_filters_and_picks_what_is_clicked() -> Outcome {
    skip_unless_installed!("fzf");
    let program = r#"echo "picked $(printf '%s\n' apple cherry plum | fzf --reverse)""#;
    let (_server, pane, _) = start(program, "3/3")?;
    pane.send_text("p")?;
    let is_filtered = |screen: &Screen| {
        screen.find("cherry").is_none() && screen.cursor() == Some(Point::new(0, 3))
    };
    let screen = pane.wait_for_screen(
        |screen| is_filtered(screen) && has(screen, "lum", Effects::BOLD),
        LONG,
    )?;
    assert_ne!(
        style_of(&screen, "plum"),
        style_of(&screen, "lum"),
        "the match has a colour"
    );

    pane.click(screen.find("apple").unwrap())?;
    pane.wait_for_screen(|screen| has(screen, "apple", Effects::BOLD), LONG)?;
    pane.send_keys([Key::Enter])?;
    pane.wait_for_text("picked apple", LONG)?;
    Ok(())
}
