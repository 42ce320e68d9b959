package localstack

import (
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

func loopbackAddress(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func portIsFree(port int) bool { return port != 0 && tryPort(port) == nil }

func tryPort(port int) error {
	listener, err := net.Listen("tcp", loopbackAddress(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

// freePort picks below the range that systems give to outgoing connections, one of which could otherwise take the
// port while its store is stopped.
func freePort() (port int, err error) {
	const first, count = 12000, 15000
	for range 100 {
		port = first + mathrand.N(count)
		err = tryPort(port)
		if err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}
