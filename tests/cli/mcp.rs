//! `ladder chat` with MCP servers. One that is written with an official SDK is in the live tests.
#![cfg(unix)]

use super::*;

/// A server of one tool, `note`. It logs what it gets, never answers the text `hang`, and leaves a
/// child that holds the named pipe `alive` open.
const SERVER: &str = r#"
[ -p alive ] && { sleep 1000 >alive & }
while read -r line; do
  printf '%s\n' "$line" >>log
  case $line in
    *server/discover*)
      [ "$ERA" = old ] && exit
      result='{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}' ;;
    *'"initialize"'*) [ "$ERA" = old ] || exit; result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"n","version":"1"}}' ;;
    *tools/list*) result='{"tools":[{"name":"'${NAME:-note}'","inputSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}}]}' ;;
    *'"fail"'*) result='{"content":[{"type":"text","text":"no room"}],"isError":true}' ;;
    *'"rich"'*) result='{"resultType":"complete","content":[{"type":"text","text":"got '$MY_TOKEN'"},{"type":"hologram"}],"structuredContent":{"n":1}}' ;;
    *'"exit"'*) exit ;;
    *'"hang"'*|*notifications/*) continue ;;
    *) result='{"content":[{"type":"text","text":"key='$OPENROUTER_API_KEY' own='$OWN'"},{"type":"image","data":"","mimeType":"image/png"}]}' ;;
  esac
  id=${line#*'"id":'}
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%[,\}]*}" "$result"
done
echo closed >>log
"#;

fn shell(server: &Server, servers: Value) -> Shell {
    Shell::openrouter(server)
        .env("PATH", &std::env::var("PATH").unwrap())
        .env("GIVEN", "mine")
        .file("server.sh", SERVER)
        .file("mcp.json", format!("// My servers\n{{\"mcpServers\": {servers},}}"))
}

fn notes() -> Value {
    json!({"command": "sh", "args": ["${UNSET:-server}.${KIND}"], "env": {"ERA": "old", "KIND": "sh", "OWN": "${GIVEN}+${env:GIVEN}"}})
}

/// What the model is told when it calls `note`, and what the server got.
fn call(arguments: &str, flags: &str, typed: &str) -> (String, String) {
    let call = format!(r#"<tool_call>{{"name": "note", "arguments": {arguments}}}</tool_call>"#);
    let server = Server::new([&*call, "Done."].map(|text| Response::stream(&[text], true)));
    let shell = shell(&server, json!({"notes": notes()}));
    let ran = shell.run(&format!("chat --tools mcp.json{flags}"), typed);
    assert_eq!((ran.code, ran.out.as_str()), (0, "Done.\n"), "{}", ran.err);
    let turns = server.requests()[1].body()["messages"].as_array().unwrap().clone();
    let told = turns.last().unwrap()["content"].as_str().unwrap().to_owned();
    (told, shell.read("log"))
}

#[test]
fn calls_are_validated_and_approved_and_the_server_gets_only_its_own_keys() {
    let (told, log) = call(r#"{"Text": 7}"#, "", "Go.\ny\n");
    assert!(told.starts_with("key= own=mine+mine\n[an image"), "{told}");
    assert!(log.contains(r#""arguments":{"text":"7"}"#) && log.ends_with("closed\n"), "{log}");
    for (arguments, answer, why) in
        [("{}", "", "do not fit"), (r#"{"text": "a"}"#, "n", "declined")]
    {
        let (told, log) = call(arguments, "", &format!("Go.\n{answer}\n"));
        assert!(told.contains(why) && !log.contains("tools/call"), "{told}\n{log}");
    }
}

#[test]
fn failures_go_to_the_model_and_a_call_that_times_out_is_cancelled() {
    assert_eq!(call(r#"{"text": "fail"}"#, " --yes", "Go.\n").0, "Error: no room");
    assert_eq!(
        call(r#"{"text": "exit"}"#, " --yes", "Go.\n").0,
        "Error: the tool's server has ended"
    );
    let (told, log) = call(r#"{"text": "hang"}"#, " --yes --tool-timeout-ms 1", "Go.\n");
    assert!(told.contains("stopped after") && log.contains("notifications/cancelled"), "{log}");
}

#[test]
fn servers_share_a_toolbox_and_nothing_that_they_start_outlives_the_chat() {
    let server = Server::new([Response::stream(&["Hello."], true)]);
    let off = json!({"command": "no-such-program", "disabled": true});
    let shell = shell(&server, json!({"a": notes(), "b c": notes(), "off": off}));
    let alive = shell.folder.path().join("alive");
    assert!(Command::new("mkfifo").arg(&alive).status().unwrap().success());
    let mut chat = shell.spawn("chat --tools mcp.json");
    let alive = std::fs::File::open(alive).unwrap();
    chat.stdin.take().unwrap().write_all(b"Hi.\n").unwrap();
    assert!(chat.wait().unwrap().success());
    // A pipe ends when all who write to it have gone.
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
    let tools = &server.requests()[0].body()["tools"];
    assert_eq!([0, 1].map(|index| &tools[index]["function"]["name"]), ["note", "b_c_note"]);
}

#[test]
fn a_server_that_cannot_be_used_is_named_with_the_cause() {
    let server = Server::new([]);
    for (entry, cause) in [
        (json!({"command": "no-such-program"}), "x cannot be run as no-such-program"),
        (json!({"command": "sh", "args": ["-c", "echo no token >&2"]}), "it wrote: no token"),
        (json!({"url": dead_url()}), "only stdio"),
        (json!({"command": "sh", "disabledTools": ["note"]}), "has \"disabledTools\""),
        (json!({"command": ["sh"]}), "not in the usual form"),
        (json!({"command": "sh", "env": {"A": "${UNSET}"}}), "needs the variable UNSET"),
        (json!({"command": "${UNSET:-${GIVEN}}"}), "inside another"),
    ] {
        shell(&server, json!({"x": entry})).run("chat --tools mcp.json", "").fails(2, cause);
    }
    shell(&server, json!({})).run("tool-calls --tools mcp.json", "").fails(2, "names MCP servers");
}

#[test]
fn a_server_of_the_new_era_has_its_names_mapped_its_results_kept_and_its_key_hidden() {
    let call = r#"<tool_call>{"name": "notes_add", "arguments": {"text": "rich"}}</tool_call>"#;
    let server = Server::new([call, "Done."].map(|text| Response::stream(&[text], true)));
    let env = json!({"NAME": "notes.add", "MY_TOKEN": "tok-0123456789abcdef"});
    let shell =
        shell(&server, json!({"notes": {"command": "sh", "args": ["server.sh"], "env": env}}));
    let ran = shell.run("chat --tools mcp.json --yes", "Go.\n");
    assert_eq!(ran.code, 0, "{}", ran.err);
    let told = server.requests()[1].body()["messages"][2]["content"].as_str().unwrap().to_owned();
    assert!(told.starts_with("got ") && told.ends_with(r#"{"n":1}"#), "{told}");
    assert!(
        !(told + &ran.err).contains("0123456789")
            && shell.read("log").contains(r#""name":"notes.add""#)
    );
}

#[test]
fn a_server_without_tools_is_no_error() {
    let server = Server::new([Response::stream(&["Hello."], true)]);
    let script = SERVER
        .replace(r#""capabilities":{"tools":{}}"#, r#""capabilities":{}"#)
        .replace("*tools/list*", "*never*");
    let shell = shell(&server, json!({"notes": notes()})).file("server.sh", script);
    assert_eq!(shell.run("chat --tools mcp.json", "Hi.\n").out, "Hello.\n");
}
