package localstack_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

// ownerDir makes the test binary play a program that owns a stack in that folder.
const ownerDir = "LOCALSTACK_TEST_OWNER_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerDir); dir != "" {
		if err := ownStack(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	teststack.Main(m)
}

// ownStack prints its stack, and a line at an interrupt. It stops the stack when its input ends.
func ownStack(dir string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	stack, err := localstack.Start(context.Background(), localstack.Config{Dir: dir})
	if err != nil {
		return err
	}
	if err := json.NewEncoder(os.Stdout).Encode(stack); err != nil {
		return err
	}
	go func() { fmt.Println(<-interrupts) }()
	_, _ = io.Copy(io.Discard, os.Stdin)
	return stack.Stop()
}

type owner struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Scanner
	stack  localstack.Stack
}

func startOwner(t *testing.T, dir string) *owner {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	o := &owner{Cmd: exec.CommandContext(t.Context(), self)}
	o.Env, o.Stderr = append(os.Environ(), ownerDir+"="+dir), os.Stderr
	o.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	o.input, err = o.StdinPipe()
	check(t, err)
	output, err := o.StdoutPipe()
	check(t, err)
	check(t, o.Start())
	o.output = bufio.NewScanner(output)
	o.output.Scan()
	check(t, json.Unmarshal(o.output.Bytes(), &o.stack))
	return o
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, dir string) *localstack.Stack {
	t.Helper()
	stack, err := localstack.Start(t.Context(), localstack.Config{Dir: dir})
	check(t, err)
	t.Cleanup(func() { check(t, stack.Stop()) })
	return stack
}

func addresses(t *testing.T, stack *localstack.Stack) (hosts []string) {
	for _, raw := range []string{stack.MongoURI, stack.NATSURL, stack.S3.Endpoint} {
		u, err := url.Parse(raw)
		check(t, err)
		hosts = append(hosts, u.Host)
	}
	return hosts
}

// occupy waits for the stack's ports to be free and holds them, answering nothing, until the test ends.
func occupy(t *testing.T, stack *localstack.Stack) {
	t.Helper()
	for _, address := range addresses(t, stack) {
		teststack.Eventually(t, address+" is free", func() bool {
			listener, err := net.Listen("tcp", address)
			if err == nil {
				t.Cleanup(func() { listener.Close() })
			}
			return err == nil
		})
	}
}

func withNotes(t *testing.T, uri string, use func(*mongo.Collection)) {
	t.Helper()
	client, err := mongo.Connect(options.Client().ApplyURI(uri))
	check(t, err)
	defer func() { check(t, client.Disconnect(t.Context())) }()
	use(client.Database("orderfeed").Collection("notes"))
}

// addNote writes one record to each store, and checks that each then holds want of them.
func addNote(t *testing.T, stack *localstack.Stack, want int) {
	t.Helper()
	ctx := t.Context()
	withNotes(t, stack.MongoURI, func(notes *mongo.Collection) {
		check(t, notes.Database().Client().UseSession(ctx, func(ctx context.Context) error {
			_, err := mongo.SessionFromContext(ctx).WithTransaction(ctx, func(ctx context.Context) (any, error) {
				return notes.InsertOne(ctx, bson.M{})
			})
			return err
		}))
		if got, err := notes.CountDocuments(ctx, bson.M{}); err != nil || int(got) != want {
			t.Errorf("MongoDB holds %d, want %d (%v)", got, want, err)
		}
	})

	js := connect(t, stack.NATSURL)
	defer js.Conn().Close()
	_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "notes"})
	check(t, err)
	ack, err := js.Publish(ctx, "notes", nil)
	check(t, err)
	if int(ack.Sequence) != want {
		t.Errorf("NATS holds %d, want %d", ack.Sequence, want)
	}

	bucket, err := objectstore.Open(ctx, stack.S3)
	check(t, err)
	check(t, bucket.Put(ctx, fmt.Sprint("notes/", want), objectstore.Upload{Body: strings.NewReader("x"), Size: 1}))
	keys, err := bucket.List(ctx, "")
	check(t, err)
	if len(keys) != want {
		t.Errorf("S3 holds %d, want %d", len(keys), want)
	}
}

func TestDataAndSettingsOutliveAKillAndAStop(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	killed := startOwner(t, dir)
	addNote(t, &killed.stack, 1)
	check(t, killed.Process.Kill())
	_ = killed.Wait()
	for want := 2; want <= 3; want++ {
		stack := start(t, dir)
		if !slices.Equal(stack.Env(), killed.stack.Env()) {
			t.Errorf("settings changed from %v to %v", killed.stack.Env(), stack.Env())
		}
		addNote(t, stack, want)
		check(t, stack.Stop())
	}
}

func TestStoresDieWithTheirOwnerAndMoveIfTheirPortsAreTaken(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// Each run's write is only in MongoDB's journal when it dies.
	for notes := 1; notes <= 3; notes++ {
		killed := startOwner(t, dir)
		addNote(t, &killed.stack, notes)
		check(t, killed.Process.Kill())
		_ = killed.Wait()
		occupy(t, &killed.stack)
	}
	addNote(t, start(t, dir), 4)
}

func TestCtrlCReachesOnlyTheOwner(t *testing.T) {
	t.Parallel()
	o := startOwner(t, t.TempDir())
	// A terminal signals its whole foreground process group.
	check(t, syscall.Kill(-o.Process.Pid, syscall.SIGINT))
	o.output.Scan()
	addNote(t, &o.stack, 1)
	check(t, o.input.Close())
	check(t, o.Wait())
	occupy(t, &o.stack)
}

func TestARunningStackIsPrivate(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a folder")
	stack := start(t, dir)
	addNote(t, stack, 1)
	hosts := addresses(t, stack)

	t.Run("its folder is refused to a second stack", func(t *testing.T) {
		_, err := localstack.Start(t.Context(), localstack.Config{Dir: dir})
		if err == nil || !strings.Contains(err.Error(), dir+" is in use") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("its stores refuse strangers", func(t *testing.T) {
		withNotes(t, "mongodb://"+hosts[0], func(notes *mongo.Collection) {
			if err := notes.FindOne(t.Context(), bson.M{}).Err(); err == nil || !strings.Contains(err.Error(), "Unauthorized") {
				t.Errorf("MongoDB: %v", err)
			}
		})
		if _, err := nats.Connect("nats://" + hosts[1]); err == nil || !strings.Contains(err.Error(), "Authorization") {
			t.Errorf("NATS: %v", err)
		}
	})
	t.Run("only its owner can read its files", func(t *testing.T) {
		check(t, stack.Stop())
		check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			check(t, err)
			info, err := entry.Info()
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %s", path, info.Mode())
			}
			return err
		}))
		select {
		case err := <-stack.Failed():
			t.Errorf("a stop was reported as a failure: %v", err)
		default:
		}
	})
}

func TestAStoreThatDiesIsReportedAndCanStartAgain(t *testing.T) {
	t.Parallel()
	failed := make(chan error, 1)
	server, err := localstack.StartMongo(t.Context(), localstack.MongoConfig{Dir: t.TempDir(), Failed: failed})
	check(t, err)
	defer server.Kill()
	withNotes(t, server.URI, func(notes *mongo.Collection) {
		_, err := notes.InsertOne(t.Context(), bson.M{})
		check(t, err)
	})
	check(t, syscall.Kill(server.PID(), syscall.SIGKILL))
	if err := <-failed; !strings.Contains(err.Error(), server.LogPath()) {
		t.Errorf("the report does not name the log: %v", err)
	}
	check(t, server.Start(t.Context()))
	withNotes(t, server.URI, func(notes *mongo.Collection) { check(t, notes.FindOne(t.Context(), bson.M{}).Err()) })
	server.Pause()
	check(t, server.Stop())
}

func TestAStoreThatCannotStartNamesItsLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, err := localstack.StartMongo(t.Context(), localstack.MongoConfig{Dir: dir, Parameters: []string{"noSuchParameter=1"}})
	log := filepath.Join(dir, "log")
	if err == nil || !strings.Contains(err.Error(), log) {
		t.Fatalf("got %v", err)
	}
	if text, err := os.ReadFile(log); err != nil || !strings.Contains(string(text), "noSuchParameter") {
		t.Errorf("the log holds %q (%v)", text, err)
	}
}
