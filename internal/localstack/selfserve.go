package localstack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

// These arguments turn any program that links this package, a test binary too, into a server. The settings travel on
// standard input, where other users cannot see them.
const (
	gatewayArgument  = "--internal-s3-server"
	natsNodeArgument = "--internal-nats-node"
)

func init() {
	if len(os.Args) != 2 {
		return
	}
	switch os.Args[1] {
	case gatewayArgument:
		serveAndExit(serveGateway)
	case natsNodeArgument:
		serveAndExit(serveNATSNode)
	}
}

func serveAndExit[Settings any](serve func(Settings) error) {
	var settings Settings
	err := json.NewDecoder(os.Stdin).Decode(&settings)
	if err == nil {
		err = serve(settings)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "the server ended:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// selfCommand runs this program again, as the server that argument names.
func selfCommand[Settings any](argument string, settings Settings) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, argument)
	cmd.Stdin = bytes.NewReader(encoded)
	return cmd, nil
}
