//! Running nginx in front of the stand-in's frontend and backend.

use std::net::TcpListener;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use std::{process, thread};

use crate::site::Site;
use crate::support::{self, Running};

/// What docs/network.md asks for, less the buffering, which tests vary.
pub const RECOMMENDED: &str = "ignore_invalid_headers off; client_max_body_size 0; proxy_http_version 1.1;";

pub struct Nginx {
    pub frontend_url: String,
    pub backend_url: String,
    /// The flag that sends uploads through it too.
    pub map_backend: String,
    _process: Running,
}

impl Nginx {
    pub fn plain(site: &Site, settings: &str) -> Nginx {
        Nginx::start(site, "http", "", settings)
    }

    /// Serves `server.pem`.
    pub fn tls(site: &Site, settings: &str) -> Nginx {
        let certificate = "ssl_certificate server.pem; ssl_certificate_key server.key;";
        Nginx::start(site, "https", "ssl", &format!("{certificate} {settings}"))
    }

    fn start(site: &Site, scheme: &str, listen_option: &str, settings: &str) -> Nginx {
        let (frontend, backend) = (site.frontend(), site.backend());
        let (frontend_port, backend_port) = (free_port(), free_port());
        let temporary_paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off; {temporary_paths} {settings}
                server {{
                    listen 127.0.0.1:{frontend_port} {listen_option};
                    location / {{ proxy_pass http://{frontend}; proxy_set_header Expect $http_expect; }}
                }}
                server {{
                    listen 127.0.0.1:{backend_port} {listen_option};
                    location / {{ proxy_pass http://{backend}; }}
                }}
            }}"
        );
        let configuration = site.write("nginx.conf", configuration);
        let mut process =
            support::start(site.command_of("nginx").arg("-p").arg(site.path("")).arg("-c").arg(configuration));
        // It writes this file once it listens.
        while !site.path("nginx.pid").exists() {
            if process.child.try_wait().unwrap().is_some() {
                panic!("nginx did not start: {}", process.wait());
            }
            thread::sleep(Duration::from_millis(5));
        }
        let backend_url = format!("{scheme}://127.0.0.1:{backend_port}");
        Nginx {
            frontend_url: format!("{scheme}://127.0.0.1:{frontend_port}"),
            map_backend: format!("--map-host={backend}={backend_url}"),
            backend_url,
            _process: process,
        }
    }

    /// `arguments`, with every request sent through nginx.
    pub fn through<'a>(&'a self, arguments: &[&'a str]) -> Vec<&'a str> {
        [&["--url", &self.frontend_url, &self.map_backend], arguments].concat()
    }
}

/// From below the range that the kernel hands out, so that nothing takes it before it is used.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let candidates =
        std::iter::repeat_with(|| 20_000 + (process::id() % 100 * 100 + TAKEN.fetch_add(1, Relaxed)) as u16);
    candidates.take(1000).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).expect("a free port")
}
