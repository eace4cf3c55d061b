use neap_compiler::bytecode::Arith;
use neap_compiler::number::Number::{Float, Integer};
use neap_compiler::number::{arithmetic, equal, less_equal, less_than, parse};

#[test]
fn numerals() {
    let cases = [
        (" \x0b+10\n", Integer(10)),
        ("-9223372036854775808", Integer(i64::MIN)),
        ("9223372036854775808", Float(2f64.powi(63))),
        ("0x1ffffffffffffffff", Integer(-1)),
        ("5.", Float(5.0)),
        ("-.5E+1", Float(-5.0)),
        ("0x.8", Float(0.5)),
        ("0xAp-1", Float(5.0)),
        ("0x1p-1074", Float(f64::from_bits(1))),
        ("0x1p-1075", Float(0.0)),
        ("0x1.00000000000008p0", Float(1.0)),
        ("0x1.000000000000080000001p0", Float(1.0 + f64::EPSILON)),
        ("0x1.fffffffffffff8p1023", Float(f64::INFINITY)),
        ("0x1p99999999999999999999", Float(f64::INFINITY)),
    ];
    for (text, number) in cases {
        assert_eq!(parse(text.as_bytes()), Some(number), "for {text}");
    }
    for text in ["", " ", ".", "-", "- 1", "--1", "1 2", "1e", "1\0", "0x", "0x.", "0x1p", "0x1.2.3", "inf", "nan"] {
        assert_eq!(parse(text.as_bytes()), None, "for {text}");
    }
}

#[test]
fn arithmetic_at_the_edges() {
    let cases = [
        (Arith::FloorDiv, Integer(-7), Integer(2), Some(Integer(-4))),
        (Arith::FloorDiv, Integer(i64::MIN), Integer(-1), Some(Integer(i64::MIN))),
        (Arith::FloorDiv, Integer(1), Integer(0), None),
        (Arith::Mod, Integer(7), Integer(-2), Some(Integer(-1))),
        (Arith::Mod, Integer(i64::MIN), Integer(-1), Some(Integer(0))),
        (Arith::Mod, Float(-1.0), Float(f64::INFINITY), Some(Float(f64::INFINITY))),
        (Arith::Shr, Integer(-1), Integer(63), Some(Integer(1))),
        (Arith::Shr, Integer(-1), Integer(i64::MIN), Some(Integer(0))),
        (Arith::And, Float(3.0), Integer(1), Some(Integer(1))),
        (Arith::And, Float(2f64.powi(63)), Integer(1), None),
    ];
    for (operator, a, b, result) in cases {
        assert_eq!(arithmetic(operator, a, b), result, "for {a:?} {operator:?} {b:?}");
    }
}

#[test]
fn mixed_comparisons_are_exact() {
    let (odd, even) = (Integer((1 << 53) + 1), Float(2f64.powi(53)));
    assert!(less_than(even, odd) && !less_equal(odd, even) && !equal(odd, even));
    assert!(less_than(Integer(i64::MAX), Float(2f64.powi(63))));
    assert!(equal(Integer(i64::MIN), Float(-2f64.powi(63))));
    assert!(!less_equal(Integer(0), Float(f64::NAN)) && !less_equal(Float(f64::NAN), Integer(0)));
}
