//! The names of the months, from the locale data of the GNU C library.

use std::{collections::HashMap, sync::LazyLock};

use crate::fold::Folded;

/// Each locale's names: in full, abbreviated, and in the form that stands alone if it has one.
macro_rules! names_in {
    ($($locale:ident)*) => {
        &[$({
            use pure_rust_locales::$locale::LC_TIME::{ABMON, ALT_MON, MON};
            [Some(MON), Some(ABMON), ALT_MON]
        }),*]
    };
}

type Names = [Option<&'static [&'static str]>; 3];

/// Dates in these are also cut short in ways of their writers' own, as Sept and Dez are.
const FREELY_CUT: &[Names] = names_in!(en_US de_DE fr_FR es_ES);
const OTHERS: &[Names] = names_in!(
    af_ZA ar_EG ar_JO az_AZ be_BY bg_BG bn_BD bs_BA ca_ES cs_CZ cy_GB da_DK de_AT el_GR et_EE eu_ES
    fa_IR fi_FI fil_PH ga_IE gl_ES gu_IN he_IL hi_IN hr_HR hu_HU hy_AM id_ID is_IS it_IT ka_GE kk_KZ
    lt_LT lv_LV mk_MK mr_IN ms_MY mt_MT nb_NO nl_NL pl_PL pt_BR ro_RO ru_RU sk_SK sl_SI sq_AL sr_RS
    sv_SE sw_KE ta_IN te_IN tr_TR uk_UA ur_PK uz_UZ
);

/// None for a name that two languages give to different months, such as listopad.
static MONTHS: LazyLock<HashMap<String, Option<u32>>> = LazyLock::new(|| {
    let mut first = HashMap::new();
    for (name, month) in names(FREELY_CUT) {
        for length in [3, 4] {
            add(&mut first, name.chars().take(length).collect(), month);
        }
        add(&mut first, name, month);
    }
    let mut months = HashMap::new();
    for (name, month) in names(OTHERS).filter(|(name, _)| name.chars().count() >= 3) {
        add(&mut months, name, month);
    }
    months.extend(first);
    months
});

fn names(locales: &[Names]) -> impl Iterator<Item = (String, u32)> {
    let months = locales.iter().flatten().flatten().flat_map(|names| names.iter().zip(1..));
    // Catalan has "de gener" and "d’abril".
    let last_word = |name: &'static str| name.trim().rsplit([' ', '’']).next().unwrap_or(name);
    months
        .map(move |(name, month)| (Folded::new(last_word(name).trim_end_matches('.')).text, month))
}

fn add(months: &mut HashMap<String, Option<u32>>, name: String, month: u32) {
    let known = months.entry(name).or_insert(Some(month));
    if *known != Some(month) {
        *known = None;
    }
}

/// The month, from 1, that `word` names.
pub fn named(word: &str) -> Option<u32> {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    *MONTHS.get(word)?
}
