package testenv

import (
	"net"
	"strconv"
	"sync"
	"testing"
)

// givenPorts keeps two callers from getting the same port before either listens on it.
var givenPorts sync.Map

// FreePort returns a loopback port that nothing listened on a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	for {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		port := listener.Addr().(*net.TCPAddr).Port
		_ = listener.Close()
		if _, given := givenPorts.LoadOrStore(port, true); !given {
			return port
		}
	}
}

// FreeAddress is FreePort as host:port.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + strconv.Itoa(FreePort(t))
}
