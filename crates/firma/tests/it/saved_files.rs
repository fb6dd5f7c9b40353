//! Files as editors really save them give the same result as clean ones, or a message that says why.

use std::fs;

use crate::project::Project;

const FOLDER: &str = "mein Projekt (größe) 項目";

/// Every kind of file that a run reads, with heredocs, comments and names in several alphabets.
const FILES: &[(&str, &str)] = &[
    (
        "größe.tf",
        r#"# コメント
variable "größe" {
  type = number // trailing
}
variable "名前" {}
variable "liste" {}
variable "extra" {}

/* several
   lines */
module "módulo" {
  source = "./módulo uno"
  valor  = var.名前
}

resource "terraform_data" "данные" {
  for_each = toset(var.liste)
  input = {
    ключ = "${each.key}-${var.größe}"
  }
}

output "résultat" {
  value = [
    module.módulo.salida,
    terraform_data.данные["é"].output.ключ,
    var.extra,
    local.json,
    local.overridden,
    split("|", replace(trimspace(local.text), "/\\s*\\n\\s*/", "|")),
  ]
}

locals {
  overridden = "no"
  text = <<-EOT
    eins
    zwei
  EOT
}
"#,
    ),
    (
        "módulo uno/main.tf",
        "variable \"valor\" {}\noutput \"salida\" {\n  value = var.valor\n}\n",
    ),
    (
        "more.tf.json",
        "{\n  \"locals\": {\n    \"json\": \"ü\"\n  }\n}\n",
    ),
    (
        "my override_override.tf",
        "locals {\n  overridden = \"yes\"\n}\n",
    ),
    ("terraform.tfvars", "größe = 3\nliste = [\n  \"é\",\n]\n"),
    ("ü.auto.tfvars.json", "{\n  \"名前\": \"値\"\n}\n"),
    (
        "my values.tfvars",
        "# only a comment before\nextra = \"x\"\n",
    ),
];

fn project(save: impl Fn(&str, &str) -> Vec<u8>) -> Project {
    let project = Project::new("");
    for (name, text) in FILES {
        let path = format!("{FOLDER}/{name}");
        project.write(&path, "");
        fs::write(project.path(&path), save(name, text)).unwrap();
    }
    project
}

fn line(command: &str) -> String {
    format!("'-chdir={FOLDER}' {command}")
}

const PLAN: &str = "plan '-var-file=my values.tfvars' '-out=der plän'";

#[test]
fn line_endings_marks_and_tabs_change_nothing() {
    let ways: [fn(&str) -> String; 6] = [
        |text| text.to_owned(),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("  ", "\t").replace(" = ", "\t=\t"),
        |text| text.trim_end().to_owned(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t")),
    ];
    for (number, way) in ways.iter().enumerate() {
        let project = project(|_, text| way(text).into_bytes());
        for command in ["init", "validate", PLAN, "apply 'der plän'"] {
            project.succeed(&line(command));
        }
        let result = project.succeed(&line("output -json résultat"));
        let wanted = r#"["値","é-3","x","ü","yes",["eins","zwei"]]"#;
        assert_eq!(result.trim(), wanted, "way {number}");
        let listed = project.succeed(&line("state list"));
        assert_eq!(listed, "terraform_data.данные[\"é\"]\n", "way {number}");
    }
}

#[test]
fn a_file_in_utf_16_is_named_as_such() {
    for (victim, _) in FILES {
        for (mark, is_little) in [
            ("\u{feff}", true),
            ("\u{feff}", false),
            ("", true),
            ("", false),
        ] {
            let bytes = if is_little {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            };
            let project = project(|name, text| match name == *victim {
                true => format!("{mark}{text}")
                    .encode_utf16()
                    .flat_map(bytes)
                    .collect(),
                false => text.into(),
            });
            let ended = project.start(&line(PLAN)).wait();
            let said = ended
                .stderr
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            assert_eq!(ended.code, Some(1), "{victim}");
            assert!(
                said.contains(&format!("{victim} is saved as UTF-16")),
                "{said}"
            );
            assert_eq!(said.matches("Error: ").count(), 1, "{said}");
        }
    }
}

#[test]
fn an_error_has_the_same_line_and_column_however_the_file_is_saved() {
    let text = "locals {\n\tgröße = \"é\"\n\tfalsch = \"é${nichts}\"\n}\n";
    for text in [
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ] {
        let ended = Project::new(&text).start("validate -json").wait();
        let report: serde_json::Value = serde_json::from_str(&ended.stdout).unwrap();
        let start = &report["diagnostics"][0]["range"]["start"];
        assert_eq!((&start["line"], &start["column"]), (&3.into(), &15.into()));
    }
}
