package main

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/joho/godotenv"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func devEnv(sh shell) map[string]string {
	settings, err := godotenv.Read(sh.path(devEnvFile))
	apptest.Must(sh.t, err)
	return settings
}

func childrenOf(t *testing.T, parent *program) (pids []int) {
	table, err := exec.Command("ps", "-A", "-o", "ppid=", "-o", "pid=").Output()
	apptest.Must(t, err)
	for row := range strings.Lines(string(table)) {
		if fields := strings.Fields(row); fields[0] == strconv.Itoa(parent.Process.Pid) {
			pid, _ := strconv.Atoi(fields[1])
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestDevKeepsItsKeyAndDataThroughAKillAndLeavesNoChild(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	dev := sh.start("dev", "--listen", "127.0.0.1:0")
	link, settings := dev.says(`Console +(\S+)\n`), devEnv(sh)
	equal(t, "the console's link", link, settings["ORDERFEED_URL"]+"/console#key="+settings["ORDERFEED_API_KEY"])
	for _, name := range []string{"MONGO_URI", "NATS_URL", "NATS_SUBSCRIBER_URL", "S3_ENDPOINT", "S3_BUCKET", "WEBHOOK_ALLOW_CIDRS"} {
		equal(t, name+" is set", settings["ORDERFEED_"+name] != "", true)
	}
	info, err := os.Stat(sh.path(devEnvFile))
	apptest.Must(t, err)
	equal(t, "the file's mode", info.Mode().Perm(), 0o600)

	sh.run("seed", "--count", "25")
	before := sh.run("orders", "digest")
	sh.start("dev", "--listen", "127.0.0.1:0").exits(exitFailed, "in use by another Orderfeed")
	dev.kill()

	dev = sh.start("dev", "--listen", "127.0.0.1:0")
	equal(t, "the key", dev.says(`API key +(\S+)\n`), settings["ORDERFEED_API_KEY"])
	equal(t, "the orders", sh.run("orders", "digest"), before)
	equal(t, "keys", strings.Count(sh.run("keys", "list"), "\n"), 1)

	children := childrenOf(t, dev)
	equal(t, "there are children", len(children) >= 2, true)
	dev.interrupt().exits(0)
	for _, pid := range children {
		equal(t, "the child is gone", errors.Is(syscall.Kill(pid, 0), syscall.ESRCH), true)
	}
}

func TestDevNamesATakenPortAndWritesNothing(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	defer taken.Close()
	sh := newShell(t)
	sh.start("dev", "--listen", taken.Addr().String()).exits(exitFailed, taken.Addr().String()+" is already in use")
	equal(t, "files", len(filesIn(t, sh.dir)), 0)
}

func TestServeRunsOnTheStoresOfInfraOnly(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.start("dev", "--infra-only", "--listen", "127.0.0.1:0").says("The stores are running")
	settings := devEnv(sh)
	equal(t, "the URL", settings["ORDERFEED_URL"], "")
	for name, value := range settings {
		sh = sh.with(name + "=" + value)
	}
	serve := sh.start("serve", "all", "--listen", "127.0.0.1:0")
	sh = sh.with("ORDERFEED_URL=http://" + serve.says(`"address":"([^"]+)"`))
	equal(t, "seed", sh.run("seed", "--count", "3"), `{"created":3}`+"\n")
	serve.interrupt().exits(0)
}

func filesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	apptest.Must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestASecondCtrlCEndsAStopThatHangs(t *testing.T) {
	t.Parallel()
	listener := newShell(t).start("webhooks", "listen", "--listen", "127.0.0.1:0", "--secret", "whsec_"+strings.Repeat("A", 32))
	sender, err := net.Dial("tcp", listener.says(`127.0.0.1:\d+`))
	apptest.Must(t, err)
	defer sender.Close()
	// The answer to Expect shows that the request is under way. Its body never comes.
	_, err = io.WriteString(sender, "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n")
	apptest.Must(t, err)
	_, err = sender.Read(make([]byte, 1))
	apptest.Must(t, err)
	teststack.Eventually(t, "it ends", func() bool { return listener.Process.Signal(os.Interrupt) != nil })
	listener.exits(exitInterrupted)
}
