package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica/postgres"
)

func init() {
	scenarios["sync-postgres"] = scenario{
		about: `a first load into PostgreSQL beside psql's \copy and a script that upserts pages, then random updates`,
		run:   runSyncPostgres,
	}
}

// postgresRig is a PostgreSQL with its default settings, in which each side has a schema.
type postgresRig struct {
	server *localstack.Postgres
	// psql is the path of that program.
	psql string
}

func (r *rig) startPostgres(ctx context.Context) (*postgresRig, error) {
	// The scratch folder is closed to the user that root runs the server as.
	dir, err := os.MkdirTemp("", "orderfeed-bench-postgres-")
	if err != nil {
		return nil, err
	}
	r.afterScenario(func() { os.RemoveAll(dir) })
	server, err := localstack.StartPostgres(ctx, localstack.PostgresConfig{Dir: dir, Progress: os.Stderr})
	if err != nil {
		return nil, err
	}
	r.afterScenario(server.Kill)
	psql, err := localstack.FindProgram(ctx, "psql", os.Stderr)
	return &postgresRig{server, psql}, err
}

func (p *postgresRig) url(schema string) string {
	return p.server.URL("postgres") + "&options=-csearch_path%3D" + schema
}

func (p *postgresRig) command(ctx context.Context, schema string, statements ...string) *exec.Cmd {
	args := []string{"--no-psqlrc", "--set", "ON_ERROR_STOP=1", p.url(schema)}
	for _, statement := range statements {
		args = append(args, "--command", statement)
	}
	return exec.CommandContext(ctx, p.psql, args...)
}

// timeLoad gives the command a schema with sync's empty tables, on a server that has nothing left to write.
func (p *postgresRig) timeLoad(
	ctx context.Context, schema string, load *exec.Cmd, want contract.State,
) (took time.Duration, mib float64, err error) {
	empty := p.command(ctx, schema, "DROP SCHEMA IF EXISTS "+schema+" CASCADE", "CREATE SCHEMA "+schema, "CHECKPOINT")
	if _, _, err := runMeasured(empty); err != nil {
		return 0, 0, err
	}
	target, err := postgres.Open(ctx, p.url(schema))
	if err != nil {
		return 0, 0, err
	}
	if err := target.Close(); err != nil {
		return 0, 0, err
	}
	took, mib, err = runMeasured(load)
	if err != nil {
		return 0, 0, err
	}
	// Otherwise autovacuum would do this during the next measurement.
	if _, _, err := runMeasured(p.command(ctx, schema, "VACUUM ANALYZE orders, order_items")); err != nil {
		return 0, 0, err
	}
	return took, mib, checkCopy(ctx, "pgx", p.url(schema), want)
}

func runSyncPostgres(ctx context.Context, r *rig) error {
	d, at, err := serving(ctx, r.seeded, "all")
	if err != nil {
		return err
	}
	p, err := r.startPostgres(ctx)
	if err != nil {
		return err
	}
	sync := func(string) *exec.Cmd { return d.command(ctx, at, "sync", p.url("synced")) }
	script := func(cursor ...string) *exec.Cmd {
		return d.script(ctx, at, "postgres-script", append([]string{p.url("scripted")}, cursor...)...)
	}
	head, err := at.sdk.OrderDigest(ctx)
	if err != nil {
		return err
	}
	copyTables := func(schema, direction string) *exec.Cmd {
		var statements []string
		for _, table := range []string{"orders", "order_items"} {
			statements = append(statements, fmt.Sprintf(`\copy %s %s '%s'`, table, direction, filepath.Join(r.scratch, table)))
		}
		return p.command(ctx, schema, statements...)
	}
	var ours, copies latencies
	var peak float64
	for round := range rounds {
		took, mib, err := p.timeLoad(ctx, "synced", sync(""), head.State)
		if err == nil && round == 0 {
			_, _, err = runMeasured(copyTables("synced", "TO"))
		}
		if err != nil {
			return err
		}
		ours, peak = append(ours, took), max(peak, mib)
		took, _, err = p.timeLoad(ctx, "scripted", copyTables("scripted", "FROM"), head.State)
		if err != nil {
			return err
		}
		copies = append(copies, took)
	}
	scripted, _, err := p.timeLoad(ctx, "scripted", script(), head.State) // It is slow, so it runs once.
	if err != nil {
		return err
	}
	what := fmt.Sprintf("first load of %d orders, median", head.Count)
	reportWithin(what, ours.percentile(50), `\copy`, copies.percentile(50))
	reportSpeedUp(what, ours.percentile(50), "script", scripted)
	reportMemory("peak memory of the load", peak)
	return compareCatchUp(ctx, d, at, []follower{
		{"sync", "pgx", p.url("synced"), sync},
		{"script", "pgx", p.url("scripted"), func(cursor string) *exec.Cmd { return script(cursor) }},
	})
}
