//! How much work evaluation does, counted in references resolved, and where it stops.

use std::cell::Cell;

use firma_lang::{Evaluator, Functions, MAX_TEXT_BYTES, Memo, Scope};
use firma_syntax::{Diagnostic, MAX_DEPTH, MAX_NESTING, Traversal};
use firma_value::Value;

use crate::inputs::{Inputs, expression};

/// `count.index`, and under any other name the numbers 0 to 9.
#[derive(Default)]
struct Counting {
    index: Cell<usize>,
    reads: Cell<usize>,
}

impl Scope for Counting {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        if &*traversal.root == "count" {
            return Ok((Value::number(self.index.get()), 1));
        }
        self.reads.set(self.reads.get() + 1);
        Ok((Value::tuple((0..10).map(Value::number)), 0))
    }
}

/// The values for three instances that share a memo, and how often they read the numbers.
fn instances(text: &str) -> (Vec<Value>, usize) {
    let (scope, functions, memo) = (Counting::default(), Functions::default(), Memo::default());
    let expr = expression(text);
    let values = (0..3).map(|index| {
        scope.index.set(index);
        let evaluator = Evaluator::new(&scope, &functions).with_memo(&memo);
        evaluator.evaluate(&expr).unwrap()
    });
    (values.collect(), scope.reads.get())
}

#[test]
fn what_no_instance_changes_is_evaluated_once() {
    for (text, expected, reads) in [
        ("(numbers[*])[count.index]", [0, 1, 2], 1),
        (
            "element([for x in numbers : x * 2], count.index)",
            [0, 2, 4],
            1,
        ),
        ("[for x in numbers : x + count.index][1]", [1, 2, 3], 3),
        (
            "[for x in numbers : x + length(numbers) + count.index][1]",
            [11, 12, 13],
            4,
        ),
        (
            "[for x in [count.index] : [for y in numbers : x]][0][0]",
            [0, 1, 2],
            3,
        ),
        ("try(numbers[count.index + 9], -1)", [9, -1, -1], 3),
    ] {
        assert_eq!(
            instances(text),
            (expected.map(Value::number).to_vec(), reads),
            "{text}"
        );
    }
}

#[test]
fn an_impure_function_is_called_for_each_instance() {
    let (values, _) = instances("upper(uuid())");
    assert!(values[0] != values[1] && values[1] != values[2]);
}

#[test]
fn too_much_text_is_refused() {
    let mut inputs = Inputs::new();
    inputs.set(
        "var",
        "text",
        Value::string("a".repeat(MAX_TEXT_BYTES / 100)),
    );
    let text = "\"${local.any}%{ for _ in range(101) }${local.any}${var.text}%{ endfor }\"";
    insta::assert_snapshot!(inputs.evaluate(text).unwrap_err());
}

#[test]
fn the_deepest_trees_that_parse_fit_a_main_thread() {
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    thread.spawn(evaluate_deep_trees).unwrap().join().unwrap();
}

fn evaluate_deep_trees() {
    let inputs = Inputs::new();
    let sum = format!("0{}", " + 1".repeat(MAX_DEPTH - 1));
    assert_eq!(inputs.evaluate(&sum).unwrap(), Value::number(MAX_DEPTH - 1));
    let path = format!("(local.any){}", ".a".repeat(MAX_DEPTH - 2));
    assert_eq!(inputs.evaluate(&path).unwrap(), Value::dynamic());
    let levels = MAX_NESTING / 2 - 1;
    let calls = format!(
        "{}1{}",
        "try([for x in [1] : ".repeat(levels),
        "][0])".repeat(levels)
    );
    assert_eq!(inputs.evaluate(&calls).unwrap(), Value::number(1));
}

#[test]
fn a_bad_reference_is_reported_once_among_many() {
    let references = "nonesuch.a, ".repeat(20_000);
    let text = format!("[for x in [1, 2] : [{references}]]");
    assert_eq!(Inputs::new().evaluate(&text).unwrap_err().len(), 20_000);
}

#[test]
fn a_long_class_is_read_in_one_pass() {
    let text = format!(r#"regex("[{}[:]+", "ba:[")"#, "a".repeat(100_000));
    assert_eq!(Inputs::new().evaluate(&text).unwrap(), Value::string("a:["));
}

#[test]
fn a_wide_product_is_refused_before_it_is_built() {
    let text = "setproduct(concat([range(1000), range(1000)], chunklist(range(1000), 1))...)";
    insta::assert_snapshot!(Inputs::new().evaluate(text).unwrap_err()[0].detail, @r#"Call to function "setproduct" failed: the result would pass the limit of 10000000 elements."#);
}
