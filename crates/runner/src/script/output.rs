//! What a script prints, kept until the attempt that printed it ends.

/// Of one attempt, so many bytes are kept from the start and as many from the end.
const KEPT: usize = 512 << 10;

#[derive(Default)]
pub(super) struct Output {
    head: Vec<u8>,
    tail: Vec<u8>,
    left_out: usize,
}

impl Output {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        if self.tail.len() > 2 * KEPT {
            self.trim();
        }
    }

    pub(super) fn take_lines(&mut self) -> Vec<String> {
        self.trim();
        let Self { mut head, tail, left_out } = std::mem::take(self);
        if left_out > 0 {
            head.extend(format!("\n… {left_out} bytes are left out …\n").bytes());
        }
        head.extend(tail);
        String::from_utf8_lossy(&head).lines().map(str::to_owned).collect()
    }

    fn trim(&mut self) {
        self.left_out += self.tail.drain(..self.tail.len().saturating_sub(KEPT)).len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_start_and_its_end() {
        let mut output = Output::default();
        output.push(b"first\n");
        (0..5).for_each(|_| output.push(&vec![b'x'; KEPT]));
        output.push(b"\nlast\xff");
        let lines = output.take_lines();
        assert_eq!([&lines[0], &lines[4]], ["first", "last\u{fffd}"]);
        assert_eq!(lines[2], format!("… {} bytes are left out …", 3 * KEPT + 12));
        assert!(output.take_lines().is_empty());
    }
}
