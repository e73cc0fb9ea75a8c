//! Reading text files as people save them, and replacing files safely.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("notes.txt");
//! text_file::replace(&path, "\u{feff}Tartu".as_bytes())?;
//! assert_eq!(text_file::read_text(std::fs::File::open(&path)?, 1024)?, "Tartu");
//! # Ok::<(), std::io::Error>(())
//! ```

mod line_file;
mod read;
mod write;

pub use line_file::LineFile;
pub use read::{decode, read_text, transcode};
pub use write::{is_same, prepare, rehearse, replace};
