//! From the glyphs that a page draws to runs of words.

use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
    font::{Glyph, GlyphRun},
    hayro_cmap::BfString,
    kurbo::{Affine, BezPath, Point},
};

/// Glyphs are drawn on a square of this size.
const UNITS_PER_EM: f64 = 1000.0;
/// In ems: the least gap between words, the least between cells, and how far a baseline may wander.
const WORD_GAP: f64 = 0.12;
const CELL_GAP: f64 = 1.5;
pub const BASELINE_SLACK: f64 = 0.4;
/// The most that a glyph may be drawn back into the one before it, in ems.
const KERNING: f64 = 0.4;

/// Text that was drawn in one go along one baseline.
pub struct Run {
    pub text: String,
    pub start: Point,
    pub end: Point,
    /// The font's size on the page.
    pub em: f64,
}

impl Run {
    /// What parts this run from one that starts `gap` further on its baseline.
    pub fn joint(&self, gap: f64) -> &'static str {
        if gap > CELL_GAP * self.em || gap < -KERNING * self.em {
            "\t"
        } else if gap > WORD_GAP * self.em {
            " "
        } else {
            ""
        }
    }
}

/// A device that keeps only text, in the order of its drawing.
#[derive(Default)]
pub struct Runs(pub Vec<Run>);

impl Runs {
    fn add(&mut self, glyph: &Glyph, transform: Affine) {
        let text = match glyph.as_unicode() {
            Some(BfString::Char(letter)) => letter.to_string(),
            Some(BfString::String(letters)) => letters,
            None => char::REPLACEMENT_CHARACTER.to_string(),
        };
        // Spaces are told from the gaps, since many files draw none.
        let text = text.replace(char::is_control, "");
        if text.trim().is_empty() {
            return;
        }
        let width = match glyph {
            Glyph::Outline(outline) => outline.advance_width(),
            Glyph::Type3(drawn) => drawn.advance_width(),
        };
        let start = transform * Point::ZERO;
        let end = transform * Point::new(width.map_or(UNITS_PER_EM / 2.0, f64::from), 0.0);
        let along = transform * Point::new(UNITS_PER_EM, 0.0) - start;
        let em = along.length();
        if let Some(run) = self.0.last_mut() {
            let step = start - run.end;
            let gap = step.dot(along) / em;
            let is_level = (step.cross(along) / em).abs() < BASELINE_SLACK * em;
            if is_level && (-KERNING * em..CELL_GAP * em).contains(&gap) {
                run.text.extend([run.joint(gap), &text]);
                run.end = end;
                return;
            }
        }
        self.0.push(Run { text, start, end, em });
    }
}

impl<'a> Device<'a> for Runs {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            self.add(glyph, props.transform * glyph.transform());
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}
