//! Graph, plan and apply. Never prints, sleeps or opens a socket.
