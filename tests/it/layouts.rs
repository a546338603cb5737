//! Named layouts, saved layouts and trees.

use proptest::prelude::*;

use crate::fixture::*;

fn shapes(window: &Window) -> Result<Vec<(i32, i32, u32, u32)>> {
    Ok(window
        .panes()?
        .iter()
        .map(|pane| (pane.left, pane.top, pane.width, pane.height))
        .collect())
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
fn named_and_saved_layouts_apply() -> Outcome {
    let (server, Created { pane, window, .. }) = session()?;
    pane.split(Split::new(Direction::Down).cells(3))?;
    let (before, saved) = (shapes(&window)?, window.layout()?.to_string());
    window.select_layout(NamedLayout::EvenHorizontal)?;
    let side_by_side = shapes(&window)?;
    assert!(side_by_side.iter().all(|shape| shape.3 == 24));
    window.next_layout()?;
    assert!(shapes(&window)?.iter().all(|shape| shape.2 == 80));
    window.previous_layout()?;
    assert_eq!(shapes(&window)?, side_by_side);
    for named in [
        NamedLayout::EvenVertical,
        NamedLayout::MainHorizontal,
        NamedLayout::MainVertical,
        NamedLayout::Tiled,
    ] {
        window.select_layout(named)?;
    }
    for mirrored in [
        NamedLayout::MainHorizontalMirrored,
        NamedLayout::MainVerticalMirrored,
    ] {
        assert_eq!(
            matches!(
                window.select_layout(mirrored),
                Err(Error::Unsupported { .. })
            ),
            !is_since(&server, "3.5")?
        );
    }
    window.apply_layout(&format!("{saved}\r\n").parse()?)?;
    assert_eq!(shapes(&window)?, before);
    Ok(())
}

#[test]
fn an_invalid_layout_never_reaches_tmux() -> Outcome {
    let (server, made) = session()?;
    for text in [
        "",
        "bogus",
        "tiled",
        "0000,80x24,0,0,0",
        &crate::parsers::signed("80x24,0,0{40x24,0,0,0,40x24,41,0,1}"),
        &crate::parsers::signed("0x0,0,0,0"),
    ] {
        fails!(text.parse::<Layout>(), InvalidInput);
    }
    let two = LayoutTree::row([(1, LayoutTree::Pane), (1, LayoutTree::Pane)]);
    fails!(two.fit(2, 24), InvalidInput);
    fails!(made.window.arrange(&two), InvalidInput);
    fails!(made.window.arrange(&LayoutTree::row([])), InvalidInput);

    let json: Layout = r#"{"V":2}"#.parse()?;
    assert_eq!((json.tree(), json.to_string()), (None, r#"{"V":2}"#.into()));
    assert_eq!(
        matches!(
            made.window.apply_layout(&json),
            Err(Error::Unsupported { .. })
        ),
        !is_since(&server, "3.8")?
    );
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
        let (built, read) = (tree.fit(200, 100)?, new.window.layout()?);
        prop_assert_eq!(read.tree(), built.tree());
        prop_assert_eq!(built.tree().unwrap().fit(200, 100)?, built.clone());
        Ok(new.window.kill()?)
    })?)
}
