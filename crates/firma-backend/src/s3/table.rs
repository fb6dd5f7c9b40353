//! The DynamoDB table, which holds locks and the checksums of states.

use std::io;
use std::sync::Arc;

use firma_cloud::{aws, error_code};
use firma_http::Request;
use firma_state::LockInfo;
use serde_json::{Value, json};

use crate::remote::Attempt;

pub(super) struct Table {
    pub(super) aws: Arc<aws::Session>,
    pub(super) name: String,
}

impl Table {
    /// `None` if the call's condition does not hold.
    fn call(&self, action: &str, mut body: Value) -> io::Result<Option<Value>> {
        body["TableName"] = json!(self.name);
        let request = Request::new("POST", self.aws.endpoint("dynamodb")?)
            .header("Content-Type", "application/x-amz-json-1.0")
            .header("X-Amz-Target", format!("DynamoDB_20120810.{action}"))
            .body(body.to_string());
        let response = self.aws.send("dynamodb", request.repeatable(true))?;
        if error_code(&response).as_deref() == Some("ConditionalCheckFailedException") {
            return Ok(None);
        }
        let failed = |error| io::Error::other(format!("in the table {:?}, {error}", self.name));
        firma_cloud::json(&response).map(Some).map_err(failed)
    }

    pub(super) fn get(&self, id: &str, attribute: &str) -> io::Result<Option<String>> {
        let body = json!({"Key": {"LockID": {"S": id}}, "ConsistentRead": true});
        let answer = self.call("GetItem", body)?.unwrap_or_default();
        let text = answer["Item"][attribute]["S"].as_str();
        Ok(text.filter(|it| !it.is_empty()).map(String::from))
    }

    pub(super) fn put(&self, id: &str, attribute: &str, value: &str) -> io::Result<()> {
        let body = json!({"Item": {"LockID": {"S": id}, attribute: {"S": value}}});
        self.call("PutItem", body).map(drop)
    }

    pub(super) fn delete(&self, id: &str) -> io::Result<()> {
        let body = json!({"Key": {"LockID": {"S": id}}});
        self.call("DeleteItem", body).map(drop)
    }

    pub(super) fn lock(&self, info: &LockInfo) -> io::Result<Attempt> {
        let body = json!({
            "Item": {"LockID": {"S": info.path}, "Info": {"S": serde_json::to_string(info)?}},
            "ConditionExpression": "attribute_not_exists(LockID)",
        });
        if self.call("PutItem", body)?.is_some() {
            return Ok(Attempt::Taken(info.id.clone()));
        }
        let holder = self.get(&info.path, "Info")?.unwrap_or_default();
        Ok(Attempt::finding(serde_json::from_str(&holder).ok(), info))
    }

    pub(super) fn unlock(&self, path: &str, id: &str) -> io::Result<bool> {
        let text = self.get(path, "Info")?.unwrap_or_default();
        if !serde_json::from_str::<LockInfo>(&text).is_ok_and(|holder| holder.id == id) {
            return Ok(false);
        }
        // With the condition, a repeated request cannot remove the next holder's lock.
        let body = json!({
            "Key": {"LockID": {"S": path}},
            "ConditionExpression": "Info = :info",
            "ExpressionAttributeValues": {":info": {"S": text}},
        });
        self.call("DeleteItem", body).map(|_| true)
    }
}
