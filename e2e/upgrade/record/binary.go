package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
)

// command runs the binary with the recording's settings and no others.
func (r *recorder) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, r.binary, args...)
	command.Stderr = os.Stderr
	command.Env = append(r.stack.Env(),
		"ORDERFEED_SECRET="+r.Secret,
		"ORDERFEED_NATS_URL="+r.nats.URL,
		"ORDERFEED_S3_ENDPOINT="+r.s3Proxy.URL,
		"ORDERFEED_URL="+r.api.URL,
		"ORDERFEED_API_KEY="+r.Keys[fixture.Shop],
		"ORDERFEED_LOG_LEVEL=error",
		"ORDERFEED_PUBLIC_URL="+fixture.PublicURL,
		"ORDERFEED_FEED_RETENTION="+fixture.Retention.String(),
		"ORDERFEED_EXPORT_RETENTION="+fixture.Retention.String(),
		"ORDERFEED_EXPORT_PART_ORDERS=8",
		"ORDERFEED_EXPORT_WORKERS=1",
		"ORDERFEED_WEBHOOK_RETRY_SCHEDULE="+fixture.RetryDelay.String(),
		"ORDERFEED_WEBHOOK_ALLOW_CIDRS=127.0.0.0/8",
	)
	return command
}

// serve is a step that kills the running server and starts a service. A killed server leaves its leases behind.
func (r *recorder) serve(service string) func(context.Context) error {
	return func(ctx context.Context) error {
		r.kill()
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		free.Close()
		r.api = fixture.API{URL: "http://" + free.Addr().String(), Keys: r.Keys}
		server := r.command(ctx, "serve", service, "--listen", free.Addr().String())
		if err := server.Start(); err != nil {
			return err
		}
		r.kill = sync.OnceFunc(func() {
			_ = server.Process.Kill()
			_ = server.Wait()
		})
		return await(ctx, "the server to start", func() (bool, error) {
			_, err := r.api.Send(ctx, fixture.Get("", "/healthz"))
			return err == nil, nil
		})
	}
}

func (r *recorder) createKeys(ctx context.Context) error {
	create := func(tenant string) (string, error) {
		key, err := r.command(ctx, "keys", "create", "--tenant", tenant).Output()
		return strings.TrimSpace(string(key)), err
	}
	for _, tenant := range tenants {
		key, err := create(tenant)
		if err != nil {
			return err
		}
		r.Keys[tenant] = key
	}
	key, err := create(fixture.Shop)
	r.RevokedKey = key
	return errors.Join(err, r.command(ctx, "keys", "revoke", key).Run())
}

func (r *recorder) syncReplica(ctx context.Context) error {
	return r.command(ctx, "sync", "sqlite:"+filepath.Join(r.dir, fixture.ReplicaFile)).Run()
}

func await(ctx context.Context, what string, holds func() (bool, error)) error {
	for ctx.Err() == nil {
		if held, err := holds(); held || err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return fmt.Errorf("wait for %s: %w", what, ctx.Err())
}
