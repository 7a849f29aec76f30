//! The lab through a real connection.

use std::net::{TcpListener, TcpStream};
use std::process::Child;

use rustix::process::Signal;

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Desk, eventually};
use crate::{ENDLESS, desk, signal, workers};

struct Server {
    daemon: Child,
    port: u16,
}

impl Server {
    fn start(desk: &Desk) -> Self {
        for key in ["host", "user"] {
            assert!(
                desk.program("ssh-keygen")
                    .args(["-q", "-t", "ed25519", "-N", "", "-f", key])
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let root = desk.root().display();
        let settings = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\nPidFile none\n\
             StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM no\n"
        );
        desk.write("sshd_config", settings);
        desk.write("known_hosts", format!("[127.0.0.1]:{port} {}", desk.read("host.pub")));
        std::fs::create_dir_all("/run/sshd").unwrap();
        let daemon = desk.program("/usr/sbin/sshd").args(["-D", "-f"]).arg(desk.path("sshd_config")).spawn().unwrap();
        eventually("sshd listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { daemon, port }
    }

    fn lab(&self, desk: &Desk) -> Terminal {
        let mut ssh = desk.program("ssh");
        ssh.args([
            "-tt",
            "-F",
            "none",
            "-i",
            "user",
            "-o",
            "UserKnownHostsFile=known_hosts",
            "-o",
            "IdentitiesOnly=yes",
        ]);
        ssh.args(["-o", "IdentityAgent=none", "-p", &self.port.to_string(), "127.0.0.1"]);
        ssh.arg(format!("cd '{}' && echo $$ >viewer && exec '{BINARY}' study.toml", desk.root().display()));
        Terminal::open(&ssh, 80, 24)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.daemon.kill();
        let _ = self.daemon.wait();
    }
}

#[test]
#[ignore = "needs root and OpenSSH"]
fn training_outlives_the_connection() {
    let desk = desk(&[ENDLESS]);
    let server = Server::start(&desk);
    let mut first = server.lab(&desk);
    first.shows("1 running");
    let worker = workers(&desk);
    let viewer = format!("/proc/{}/cmdline", desk.read("viewer").trim());
    signal(first.pid(), Signal::KILL);
    first.wait();
    eventually("no viewer is left", || std::fs::read(&viewer).unwrap_or_default().is_empty());

    let mut second = server.lab(&desk);
    second.shows("1 running");
    assert_eq!(workers(&desk), worker);
    second.keys("qs");
    assert_eq!((second.wait(), workers(&desk)), (0, vec![]));
}
