use firma_value::{Number, NumberError};

use crate::generate::{number, samples};

fn n(text: &str) -> Number {
    text.parse().unwrap()
}

#[test]
fn tenths_add_up() {
    assert_eq!(n("0.1").add(&n("0.2")), Ok(n("0.3")));
}

#[test]
fn text_is_shortest_and_positional() {
    let cases = [
        ("1e30", "1000000000000000000000000000000"),
        ("1E-10", "0.0000000001"),
        ("+1.50", "1.5"),
        ("-.5", "-0.5"),
        ("1.", "1"),
        ("010", "10"),
        ("1p2", "4"),
        ("0e999999999", "0"),
        ("inf", "+Inf"),
        ("-Inf", "-Inf"),
    ];
    for (text, shown) in cases {
        assert_eq!(n(text).to_string(), shown);
    }
    assert_eq!(
        n("1").div(&n("3")).unwrap().to_string(),
        format!("0.{}5", "3".repeat(154))
    );
}

#[test]
fn other_text_is_refused() {
    for text in [
        "", ".", " 1", "1 ", "1_000", "0x10", "1e", "e1", "--1", "1.2.3", "NaN", "١",
    ] {
        assert_eq!(text.parse::<Number>(), Err(NumberError::Syntax), "{text:?}");
    }
}

#[test]
fn huge_numbers_are_refused() {
    let long = "9".repeat(1_000_000);
    for text in [
        "1e999999999",
        "1e-999999999",
        "1e99999999999999999999",
        "1p999999999",
        &long,
    ] {
        assert_eq!(text.parse::<Number>(), Err(NumberError::OutOfRange));
    }
    assert_eq!(n("1e9000").mul(&n("1e9000")), Err(NumberError::OutOfRange));
    assert_eq!(n("1e10000").to_string().len(), 10_001);
    assert_eq!(n("1e-10000").to_string().len(), 10_002);
    assert_eq!(n(&format!("0.{long}")), n("1"));
}

#[test]
fn integers_cross_the_edge_of_64_bits() {
    let above = Number::from(i64::MAX).add(&n("1")).unwrap();
    assert_eq!(above, n("9223372036854775808"));
    assert_eq!(above.neg().to_i64(), Some(i64::MIN));
    assert_eq!(Number::from(i64::MIN).div(&n("-1")), Ok(above.clone()));
    assert_eq!(Number::from(i64::MIN).rem(&n("-1")), Ok(Number::ZERO));
    assert_eq!(above.sub(&n("1")).unwrap().to_i64(), Some(i64::MAX));
    assert_eq!(n("0.5").mul(&n("4")).unwrap().to_i64(), Some(2));
}

#[test]
fn zero_and_infinity() {
    assert_eq!(n("-1").div(&Number::ZERO), Ok(Number::NEG_INFINITY));
    assert_eq!(n("5").rem(&Number::ZERO), Ok(n("5")));
    assert_eq!(n("5").div(&Number::INFINITY), Ok(Number::ZERO));
    assert!(Number::NEG_INFINITY < n("-1e9000") && n("1e9000") < Number::INFINITY);
    assert!(Number::ZERO.div(&Number::ZERO).is_err());
    assert!(Number::ZERO.mul(&Number::INFINITY).is_err());
    assert!(Number::INFINITY.sub(&Number::INFINITY).is_err());
}

#[test]
fn rounding_to_whole_numbers() {
    let all =
        |text| [n(text).floor(), n(text).trunc(), n(text).ceil()].map(|n| n.to_i64().unwrap());
    assert_eq!(all("-1.5"), [-2, -1, -1]);
    assert_eq!(all("1e-300"), [0, 0, 1]);
    assert_eq!(all("7"), [7, 7, 7]);
}

#[test]
fn digits_round_ties_to_even() {
    assert_eq!(n("0.125").digits(Some(2)), ("12".to_owned(), 0));
    assert_eq!(n("99.5").digits(Some(2)), ("1".to_owned(), 3));
    assert_eq!(n("0.012").digits(None), ("12".to_owned(), -1));
}

#[test]
fn floats_mean_their_shortest_digits() {
    assert_eq!(Number::from_f64(0.1), Some(n("0.1")));
    assert_eq!(n("0.1").to_f64(), 0.1);
    assert_eq!(
        Number::from_f64(f64::NEG_INFINITY),
        Some(Number::NEG_INFINITY)
    );
    assert_eq!(Number::from_f64(f64::NAN), None);
}

#[test]
fn text_reads_back() {
    for (a, b) in samples((number(), number()), 200) {
        let quotient = a.div(&b).unwrap_or(a);
        assert_eq!(n(&quotient.to_string()), quotient);
    }
}
