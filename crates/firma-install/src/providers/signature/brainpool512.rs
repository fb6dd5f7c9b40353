//! The curve brainpoolP512r1 of RFC 5639. It has no crate, so its numbers are given here to the
//! crates that do the arithmetic of the other curves.
#![allow(
    dead_code,
    deprecated,
    unreachable_pub,
    reason = "what their macros write"
)]

use ecdsa::elliptic_curve::bigint::{Odd, U512};
use ecdsa::elliptic_curve::consts::U64;
use ecdsa::elliptic_curve::hazmat::FieldArithmetic;
use ecdsa::elliptic_curve::{Curve, CurveArithmetic, PrimeCurve};
use primeorder::mul_backend::VariableOnly;
use primeorder::point_arithmetic::EquationAIsGeneric;
use primeorder::{AffinePoint, PrimeCurveParams, ProjectivePoint};

use self::coordinates::Coordinate;
use self::scalars::Scalar;

const PRIME: &str = "\
    aadd9db8dbe9c48b3fd4e6ae33c9fc07cb308db3b3c9d20ed6639cca70330871\
    7d4d9b009bc66842aecda12ae6a380e62881ff2f2d82c68528aa6056583a48f3";
const A: &str = "\
    7830a3318b603b89e2327145ac234cc594cbdd8d3df91610a83441caea9863bc\
    2ded5d5aa8253aa10a2ef1c98b9ac8b57f1117a72bf2c7b9e7c1ac4d77fc94ca";
const B: &str = "\
    3df91610a83441caea9863bc2ded5d5aa8253aa10a2ef1c98b9ac8b57f1117a7\
    2bf2c7b9e7c1ac4d77fc94cadc083e67984050b75ebae5dd2809bd638016f723";
const BASE_X: &str = "\
    81aee4bdd82ed9645a21322e9c4c6a9385ed9f70b5d916c1b43b62eef4d0098e\
    ff3b1f78e2d0d48d50d1687b93b97d5f7c6d5047406a5e688b352209bcb9f822";
const BASE_Y: &str = "\
    7dde385d566332ecc0eabfa9cf7822fdf209f70024a57b1aa000c55b881f8111\
    b2dcde494a5f485e5bca4bd88a2763aed1ca2b2fa8f0540678cd1e0f3ad80892";
const ORDER: &str = "\
    aadd9db8dbe9c48b3fd4e6ae33c9fc07cb308db3b3c9d20ed6639cca70330870\
    553e5c414ca92619418661197fac10471db1d381085ddaddb58796829ca90069";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BrainpoolP512r1;

impl Curve for BrainpoolP512r1 {
    type FieldBytesSize = U64;
    type Uint = U512;
    const ORDER: Odd<U512> = Odd::<U512>::from_be_hex(ORDER);
}

impl PrimeCurve for BrainpoolP512r1 {}

impl ecdsa::EcdsaCurve for BrainpoolP512r1 {
    const NORMALIZE_S: bool = false;
}

impl CurveArithmetic for BrainpoolP512r1 {
    type AffinePoint = AffinePoint<Self>;
    type ProjectivePoint = ProjectivePoint<Self>;
    type Scalar = Scalar;
}

impl FieldArithmetic for BrainpoolP512r1 {
    type FieldElement = Coordinate;
}

impl PrimeCurveParams for BrainpoolP512r1 {
    type PointArithmetic = EquationAIsGeneric;
    type Backend = VariableOnly;
    const EQUATION_A: Coordinate = Coordinate::from_hex_vartime(A);
    const EQUATION_B: Coordinate = Coordinate::from_hex_vartime(B);
    const GENERATOR: (Coordinate, Coordinate) = (
        Coordinate::from_hex_vartime(BASE_X),
        Coordinate::from_hex_vartime(BASE_Y),
    );
}

/// Declares the numbers modulo a prime. `$non_square` is the least that has no root there.
macro_rules! field {
    ($name:ident, $prime:expr, $non_square:expr) => {
        use ecdsa::elliptic_curve::bigint::U512;
        use primefield::ff::PrimeField;
        use primefield::subtle::{Choice, ConstantTimeEq, CtOption};

        primefield::monty_field_params! {
            name: Modulus,
            modulus: $prime,
            uint: U512,
            byte_order: primefield::ByteOrder::BigEndian,
            multiplicative_generator: $non_square,
            doc: "The prime."
        }
        primefield::monty_field_element! {
            name: $name,
            params: Modulus,
            uint: U512,
            doc: "A number modulo the prime."
        }
        primefield::monty_field_arithmetic! { name: $name, params: Modulus, uint: U512 }
    };
}

mod coordinates {
    field!(Coordinate, super::PRIME, 2);

    impl ecdsa::elliptic_curve::ops::BatchInvert for Coordinate {}
}

mod scalars {
    use ecdsa::elliptic_curve::scalar::{FromUintUnchecked, IsHigh};
    use ecdsa::elliptic_curve::{self, Curve};
    use primefield::subtle::ConstantTimeGreater;

    use super::BrainpoolP512r1;

    field!(Scalar, super::ORDER, 7);
    primefield::monty_field_reduce! { name: Scalar, params: Modulus, uint: U512, }
    elliptic_curve::scalar_impls!(BrainpoolP512r1, Scalar);
    primeorder::wnaf::impl_wnaf_size_for_scalar!(Scalar);

    impl AsRef<Self> for Scalar {
        fn as_ref(&self) -> &Self {
            self
        }
    }

    impl FromUintUnchecked for Scalar {
        type Uint = U512;

        fn from_uint_unchecked(number: U512) -> Self {
            Scalar::from_uint_unchecked(number)
        }
    }

    impl IsHigh for Scalar {
        fn is_high(&self) -> Choice {
            let half = BrainpoolP512r1::ORDER.as_ref().shr_vartime(1);
            self.to_canonical().ct_gt(&half)
        }
    }
}
