//! How dates and amounts are written in the world, from the locale data of the GNU C library.

pub struct Locale {
    /// The months' names: in full, abbreviated, and in the form that stands alone if there is one.
    pub months: [Option<&'static [&'static str]>; 3],
    /// The symbol and the code of its currency.
    pub currency: [&'static str; 2],
    pub decimal_mark: &'static str,
}

macro_rules! locales {
    ($($name:ident)*) => {
        &[$({
            use pure_rust_locales::$name::{LC_MONETARY as money, LC_TIME as time};
            Locale {
                months: [Some(time::MON), Some(time::ABMON), time::ALT_MON],
                currency: [money::CURRENCY_SYMBOL, money::INT_CURR_SYMBOL],
                decimal_mark: money::MON_DECIMAL_POINT,
            }
        }),*]
    };
}

/// Where two languages disagree, these are believed.
pub const FOREMOST: &[Locale] = locales!(en_US en_IE de_DE fr_FR es_ES);
pub const OTHERS: &[Locale] = locales!(
    af_ZA ar_EG ar_JO az_AZ be_BY bg_BG bn_BD bs_BA ca_ES cs_CZ cy_GB da_DK de_AT el_GR et_EE eu_ES
    fa_IR fi_FI fil_PH ga_IE gl_ES gu_IN he_IL hi_IN hr_HR hu_HU hy_AM id_ID is_IS it_IT ka_GE kk_KZ
    lt_LT lv_LV mk_MK mr_IN ms_MY mt_MT nb_NO nl_NL pl_PL pt_BR ro_RO ru_RU sk_SK sl_SI sq_AL sr_RS
    sv_SE sw_KE ta_IN te_IN tr_TR uk_UA ur_PK uz_UZ
);
