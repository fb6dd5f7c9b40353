//! A local command in an environment that is not the process's. The tests of the program have the
//! rest, where there is a configuration and an SSH server.

use std::cell::RefCell;

use async_trait::async_trait;
use firma_config::ProvisionerKind;
use firma_environment::Environment;
use firma_provisioner::{Provisioners, Request, Runner, Watcher};
use firma_value::Value;

#[derive(Default)]
struct Lines(RefCell<Vec<String>>);

#[async_trait(?Send)]
impl Watcher for Lines {
    fn hear(&self, line: &str) {
        self.0.borrow_mut().push(line.to_owned());
    }

    async fn interrupted(&self) {
        std::future::pending().await
    }
}

#[tokio::test]
async fn a_command_has_the_folder_and_the_variables_of_the_environment_alone() {
    let provisioners = Provisioners::new(Environment::new("/usr", [("GIVEN", "yes")]));
    for (working_dir, expected) in [("", "yes /usr"), ("lib", "yes /usr/lib")] {
        let config = Value::object([
            ("command", "echo $GIVEN $CARGO_PKG_NAME $PWD".into()),
            ("working_dir", working_dir.into()),
        ]);
        let request = Request {
            kind: ProvisionerKind::LocalExec,
            config: &config,
            connection: None,
        };
        let lines = Lines::default();
        provisioners.run(request, &lines).await.unwrap();
        assert_eq!(lines.0.take().last().unwrap(), expected);
    }
}
