//! Keys and clicks that come before the terminal's replies, and so before crossterm reads it.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

/// xterm's numbers for what the mouse did.
const LEFT_BUTTON: u16 = 0;
const LEFT_DRAG: u16 = 32;
const WHEEL_UP: u16 = 64;
const WHEEL_DOWN: u16 = 65;

fn key_of(sequence: &str) -> Option<KeyEvent> {
    let code = match sequence.as_bytes() {
        b"\r" => KeyCode::Enter,
        b"\t" => KeyCode::Tab,
        b"\x7f" => KeyCode::Backspace,
        b"\x1b" => KeyCode::Esc,
        b"\x1b[A" => KeyCode::Up,
        b"\x1b[B" => KeyCode::Down,
        b"\x1b[C" => KeyCode::Right,
        b"\x1b[D" => KeyCode::Left,
        b"\x1b[Z" => KeyCode::BackTab,
        b"\x1b[5~" => KeyCode::PageUp,
        b"\x1b[6~" => KeyCode::PageDown,
        b"\x1bOP" => KeyCode::F(1),
        &[control @ 1..=26] => {
            return Some(KeyEvent::new(KeyCode::Char(char::from(b'a' + control - 1)), KeyModifiers::CONTROL));
        }
        _ => KeyCode::Char(sequence.parse().ok()?),
    };
    Some(code.into())
}

/// xterm's SGR form: the button, the column and the row, and then `M` for down or `m` for up.
fn mouse_of(sequence: &str) -> Option<MouseEvent> {
    let numbers = sequence.strip_prefix("\x1b[<")?.strip_suffix(['M', 'm'])?.split(';');
    let numbers: Vec<u16> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let &[button, column, row] = numbers.as_slice() else { return None };
    let kind = match button {
        LEFT_BUTTON if sequence.ends_with('m') => MouseEventKind::Up(MouseButton::Left),
        LEFT_BUTTON => MouseEventKind::Down(MouseButton::Left),
        LEFT_DRAG => MouseEventKind::Drag(MouseButton::Left),
        WHEEL_UP => MouseEventKind::ScrollUp,
        WHEEL_DOWN => MouseEventKind::ScrollDown,
        _ => return None,
    };
    Some(MouseEvent {
        kind,
        column: column.checked_sub(1)?,
        row: row.checked_sub(1)?,
        modifiers: KeyModifiers::NONE,
    })
}

pub(super) fn event_of(sequence: &str) -> Option<Event> {
    mouse_of(sequence).map(Event::Mouse).or_else(|| key_of(sequence).map(Event::Key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_clicks_are_read_and_the_rest_is_dropped() {
        assert_eq!(event_of("é"), Some(Event::Key(KeyCode::Char('é').into())));
        assert_eq!(key_of("\x03"), Some(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL)));
        let click = mouse_of("\x1b[<0;12;3M").unwrap();
        assert_eq!((click.kind, click.column, click.row), (MouseEventKind::Down(MouseButton::Left), 11, 2));
        assert_eq!([event_of("\x1b[<35;1;1M"), event_of("\x1b[?1;3;0S")], [None, None]);
    }
}
