//! Named layouts, saved layouts and trees.

use proptest::prelude::*;

use crate::fixture::*;

/// Where a pane is in its window.
#[derive(Debug, PartialEq)]
struct Shape {
    left: i32,
    top: i32,
    width: u32,
    height: u32,
}

fn shapes(window: &Window) -> Result<Vec<Shape>> {
    let shape = |pane: &PaneInfo| Shape {
        left: pane.left,
        top: pane.top,
        width: pane.width,
        height: pane.height,
    };
    Ok(window.panes()?.iter().map(shape).collect())
}

/// A window of 80 columns by 24 rows, with three panes of different heights.
fn three_panes() -> Outcome<(TestServer, Window)> {
    let (server, made) = session()?;
    for cells in [3, 5] {
        made.pane.split(Split::new(Direction::Down).cells(cells))?;
    }
    // The default main pane is as big as this whole window.
    made.window.options().set("main-pane-width", 50)?;
    made.window.options().set("main-pane-height", 15)?;
    Ok((server, made.window))
}

/// A layout string: tmux's checksum of `body`, and then `body`.
pub fn signed(body: &str) -> String {
    let add = |sum: u16, byte: u8| sum.rotate_right(1).wrapping_add(byte.into());
    format!("{:04x},{body}", body.bytes().fold(0, add))
}

pub fn trees() -> impl Strategy<Value = LayoutTree> {
    Just(LayoutTree::Pane).prop_recursive(3, 8, 3, |part| {
        let parts = prop::collection::vec((prop_oneof![1..100u32, Just(u32::MAX)], part), 1..4);
        prop_oneof![
            parts.clone().prop_map(LayoutTree::Row),
            parts.prop_map(LayoutTree::Column)
        ]
    })
}

#[test]
fn each_named_layout_has_its_own_shape() -> Outcome {
    let (_server, window) = three_panes()?;
    // For each pane: whether it spans the window's width, and whether it spans its height.
    const WIDE: (bool, bool) = (true, false);
    const TALL: (bool, bool) = (false, true);
    const PART: (bool, bool) = (false, false);
    for (named, expected) in [
        (NamedLayout::EvenHorizontal, [TALL, TALL, TALL]),
        (NamedLayout::EvenVertical, [WIDE, WIDE, WIDE]),
        (NamedLayout::MainHorizontal, [WIDE, PART, PART]),
        (NamedLayout::MainVertical, [TALL, PART, PART]),
        (NamedLayout::Tiled, [PART, PART, WIDE]),
    ] {
        window.select_layout(named)?;
        let spans: Vec<_> = shapes(&window)?
            .iter()
            .map(|shape| (shape.width == 80, shape.height == 24))
            .collect();
        assert_eq!(spans, expected, "{named:?}");
    }
    Ok(())
}

#[test]
fn mirrored_layouts_need_3_5() -> Outcome {
    let (server, window) = three_panes()?;
    // The main pane goes to the bottom, or to the right.
    for (named, corner) in [
        (NamedLayout::MainHorizontalMirrored, (0, 9)),
        (NamedLayout::MainVerticalMirrored, (30, 0)),
    ] {
        let selected = window.select_layout(named);
        if is_since(&server, "3.5")? {
            selected?;
            let main = &shapes(&window)?[0];
            assert_eq!((main.left, main.top), corner, "{named:?}");
        } else {
            fails!(selected, Unsupported);
        }
    }
    Ok(())
}

#[test]
fn the_next_and_previous_layouts_are_selected() -> Outcome {
    let (_server, window) = three_panes()?;
    window.select_layout(NamedLayout::EvenHorizontal)?;
    let side_by_side = shapes(&window)?;
    window.next_layout()?;
    assert!(shapes(&window)?.iter().all(|shape| shape.width == 80));
    window.previous_layout()?;
    assert_eq!(shapes(&window)?, side_by_side);
    Ok(())
}

#[test]
fn a_saved_layout_is_restored() -> Outcome {
    let (_server, window) = three_panes()?;
    let before = shapes(&window)?;
    // It may come back from a file, with the end of its line.
    let saved = format!("{}\r\n", window.layout()?);
    window.select_layout(NamedLayout::Tiled)?;
    assert_ne!(shapes(&window)?, before);
    window.apply_layout(&saved.parse()?)?;
    assert_eq!(shapes(&window)?, before);
    Ok(())
}

#[test]
fn an_invalid_layout_does_not_parse() {
    for text in [
        "",
        "bogus",
        "tiled",
        // The checksum is wrong.
        "0000,80x24,0,0,0",
        // The panes leave no room for the border between them.
        &signed("80x24,0,0{40x24,0,0,0,40x24,41,0,1}"),
        &signed("0x0,0,0,0"),
    ] {
        fails!(text.parse::<Layout>(), InvalidInput);
    }
}

#[test]
fn a_tree_that_does_not_fit_the_window_is_refused() -> Outcome {
    let (server, made) = session()?;
    let two = LayoutTree::row([(1, LayoutTree::Pane), (1, LayoutTree::Pane)]);
    fails!(two.fit(2, 24), InvalidInput);
    // The window has one pane.
    fails!(made.window.arrange(&two), InvalidInput);
    fails!(made.window.arrange(&LayoutTree::row([])), InvalidInput);
    assert!(server.is_alive()?);
    Ok(())
}

#[test]
fn a_json_layout_is_kept_whole_and_needs_3_8() -> Outcome {
    let (server, made) = session()?;
    let json: Layout = r#"{"V":2}"#.parse()?;
    assert_eq!(json.tree(), None);
    assert_eq!(json.to_string(), r#"{"V":2}"#);
    let applied = made.window.apply_layout(&json);
    let unsupported = matches!(applied, Err(Error::Unsupported { .. }));
    assert_eq!(unsupported, !is_since(&server, "3.8")?, "{applied:?}");
    assert!(server.is_alive()?);
    Ok(())
}

#[test]
fn any_tree_is_laid_out_as_built_and_reads_back() -> Outcome {
    let (_server, made) = session()?;
    Ok(seeded(25).run(&trees(), |tree| {
        let new = made.session.new_window(NewWindow::new())?;
        new.window.resize(200, 100)?;
        for _ in 1..tree.pane_count() {
            new.pane
                .split(Split::new(Direction::Right).cells(1).argv(["cat", "-"]))?;
        }
        new.window.arrange(&tree)?;
        let built = tree.fit(200, 100)?;
        let read = new.window.layout()?;
        prop_assert_eq!(read.tree(), built.tree());
        prop_assert_eq!(built.tree().unwrap().fit(200, 100)?, built.clone());
        Ok(new.window.kill()?)
    })?)
}

#[test]
fn cells_do_not_count_a_borders_status_line() -> Outcome {
    let (server, made) = session()?;
    for status in ["top", "bottom"] {
        server.window_options().set("pane-border-status", status)?;
        for side in [Direction::Up, Direction::Down] {
            for cells in [5, 1] {
                let case = format!("{status}, {side:?}, {cells}");
                let new = made.pane.split(Split::new(side).cells(cells))?;
                assert_eq!(new.info()?.height, cells, "split: {case}");
                new.resize(Resize::Height(Size::Cells(cells + 2)))?;
                assert_eq!(new.info()?.height, cells + 2, "resize: {case}");

                // This one lands between the two, though the zoom puts its pane at every edge.
                made.pane.zoom()?;
                let inner = made.pane.split(Split::new(side).cells(cells))?;
                assert_eq!(inner.info()?.height, cells, "inner: {case}");
                inner.kill()?;

                new.break_out(&made.session, Position::Free)?;
                new.join(&made.pane, Placement::new(side).cells(cells).full())?;
                assert_eq!(new.info()?.height, cells, "join: {case}");
                new.kill()?;
            }
        }
    }
    Ok(())
}

#[test]
fn cells_do_not_count_a_scrollbar() -> Outcome {
    let (server, made) = session()?;
    skip_unless!(is_since(&server, "3.6")?, "scrollbars came in tmux 3.6");
    let options = server.window_options();
    options.set("pane-scrollbars", "on")?;
    options.set("pane-scrollbars-style", "width=2,pad=1")?;
    let new = made.pane.split(Split::new(Direction::Right).cells(10))?;
    assert_eq!(new.info()?.width, 10);
    new.resize(Resize::Width(Size::Cells(20)))?;
    assert_eq!(new.info()?.width, 20);
    Ok(())
}

#[test]
fn a_pane_joined_within_its_window_gets_its_cells() -> Outcome {
    let (_server, made) = session()?;
    let other = made.pane.split(Direction::Down)?;
    for status in ["off", "top", "bottom"] {
        made.window.options().set("pane-border-status", status)?;
        for side in [
            Direction::Down,
            Direction::Up,
            Direction::Up,
            Direction::Down,
        ] {
            other.join(&made.pane, Placement::new(side).cells(5))?;
            assert_eq!(other.info()?.height, 5, "{status}, {side:?}");
        }
    }
    Ok(())
}

#[test]
fn a_resize_returns_once_the_programs_terminal_has_the_size() -> Outcome {
    let (_server, Created { window, pane, .. }) = session()?;
    let size_of = |pane: &Pane| -> Outcome<String> {
        let tty = pane.format("#{pane_tty}")?;
        let stty = beside_tmux("sh")
            .args(["-c", r#"stty size <"$0""#])
            .arg(tty)
            .output()?;
        Ok(String::from_utf8(stty.stdout)?)
    };
    // A shell that is about to prompt may put back the size that it has just read.
    pane.wait_for_shell(LONG)?;
    for (width, height) in [(100, 30), (60, 20), (100, 30)] {
        window.resize(width, height)?;
        assert_eq!(size_of(&pane)?, format!("{height} {width}\n"));
    }
    let right = pane.split(Direction::Right)?;
    right.wait_for_shell(LONG)?;
    pane.resize(Resize::Width(Size::Cells(20)))?;
    assert_eq!([size_of(&pane)?, size_of(&right)?], ["30 20\n", "30 79\n"]);

    // tmux leaves a terminal alone if its pane's size stays the same.
    pane.run("stty rows 5")?;
    window.resize(100, 30)?;
    assert_eq!(size_of(&pane)?, "5 20\n");
    Ok(())
}
