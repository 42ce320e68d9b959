package main

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use; stop what is running there, "+
			"or choose another port with --listen (port 0 picks a free one)", address)
	}
	return listener, err
}

// urlOf is where this computer reaches a server that listens on the address.
func urlOf(address *net.TCPAddr) string {
	if address.IP == nil || address.IP.IsUnspecified() {
		return fmt.Sprint("http://127.0.0.1:", address.Port)
	}
	return "http://" + address.String()
}
