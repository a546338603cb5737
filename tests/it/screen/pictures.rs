//! Screens as SVG.

use roxmltree::{Document, Node};

use super::{link, screen_of};
use crate::fixture::*;

fn named<'a>(picture: &'a Document<'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    picture
        .descendants()
        .filter(move |node| node.has_tag_name(name))
}

#[test]
fn text_and_links_stay_text() -> Outcome {
    let server = TestServer::new()?;
    let hostile = r#"</text><script>"&amp;]]>"#;
    let address = r#"javascript:"><script>"#;
    let text = format!(
        "{hostile}\n{}\n\u{ffff}\x1b[8msecret",
        link(address, "click")
    );
    let svg = screen_of(&server, &text)?.to_svg();
    let picture = Document::parse(&svg)?;

    let shown: Vec<_> = named(&picture, "tspan")
        .filter_map(|node| node.text())
        .collect();
    assert_eq!(shown[..2], [hostile, "click"]);
    let tip = named(&picture, "title").find_map(|node| node.text());
    assert_eq!(tip, is_since(&server, "3.4")?.then_some(address));
    assert!(
        named(&picture, "script")
            .chain(named(&picture, "a"))
            .next()
            .is_none()
    );
    assert!(!svg.contains("secret"));
    Ok(())
}

#[test]
fn cells_and_the_cursor_are_drawn_in_their_places() -> Outcome {
    let server = TestServer::new()?;
    let svg = screen_of(&server, "\n日\x1b[7;38;5;196mab\x1b[m")?.to_svg();
    let picture = Document::parse(&svg)?;
    let areas: Vec<_> = named(&picture, "rect")
        .skip(1)
        .map(|rect| ["x", "y", "width", "fill"].map(|name| rect.attribute(name).unwrap()))
        .collect();
    assert_eq!(
        areas,
        [["26", "25", "18", "#ff0000"], ["44", "25", "9", "#d8d8d8"]]
    );
    let starts: Vec<_> = named(&picture, "tspan")
        .filter_map(|span| span.attribute("x"))
        .collect();
    assert_eq!(starts, ["8", "26"]);
    Ok(())
}
