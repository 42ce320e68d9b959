package localstack

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// condaPackage is where a program comes from when the PATH has none.
type condaPackage struct {
	// spec names one package, or several with spaces between them.
	spec string
	// minMajor is the oldest major version that will do from the PATH; 0 is any.
	minMajor int
	// download is where to get it by hand.
	download string
	// refusesRoot says that root must run it as another user, who cannot reach root's own folders.
	refusesRoot bool
}

var (
	mongoServer = condaPackage{spec: "mongodb=8.0", minMajor: 8, download: "https://www.mongodb.com/try/download/community"}
	mongoTools  = condaPackage{spec: "mongo-tools", download: "https://www.mongodb.com/try/download/database-tools"}

	packageOf = map[string]condaPackage{
		"mongod": mongoServer, "mongos": mongoServer,
		"mongodump": mongoTools, "mongoexport": mongoTools, "mongoimport": mongoTools, "mongorestore": mongoTools,
		string(MinIO): minioServer, string(SeaweedFS): seaweedServer,
		"postgres": postgresServer, "psql": postgresClient,
		"nginx": {spec: "nginx=1.31", download: "https://nginx.org/en/download.html"},
	}
	majorVersion = regexp.MustCompile(`(?:version v|\(PostgreSQL\) )(\d+)\.`)
)

// FindProgram returns the path of mongod, mongos, one of MongoDB's tools, postgres, psql, nginx or an S3Product. It takes
// the one on the PATH if that is recent enough, and otherwise installs it from conda-forge into the user's cache, once.
// Several processes may call it at a time. progress may be nil.
func FindProgram(ctx context.Context, program string, progress io.Writer) (string, error) {
	pkg, known := packageOf[program]
	if !known {
		return "", fmt.Errorf("no package is known to hold %s", program)
	}
	path, unusable := pkg.onPath(ctx, program)
	if unusable == nil {
		return path, nil
	}
	if progress == nil {
		progress = io.Discard
	}
	cache, err := pkg.cacheDir()
	if err != nil {
		return "", fmt.Errorf("%w, and there is no cache folder to install it in: %w", unusable, err)
	}
	prefix := filepath.Join(cache, name, strings.ReplaceAll(pkg.spec, "=", "-"))
	if err := pkg.install(ctx, prefix, progress); err != nil {
		return "", fmt.Errorf("%w, and installing it failed: %w\nGet it from %s and put it on the PATH, or let micromamba "+
			"(https://mamba.readthedocs.io) install it on the next run", unusable, err, pkg.download)
	}
	return filepath.Join(prefix, "bin", program), nil
}

func (pkg condaPackage) cacheDir() (string, error) {
	if pkg.refusesRoot && unprivileged() != nil {
		const shared = "/var/cache"
		return shared, os.MkdirAll(filepath.Join(shared, name), 0o755)
	}
	return os.UserCacheDir()
}

func (pkg condaPackage) onPath(ctx context.Context, program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%s is not on the PATH", program)
	}
	if pkg.minMajor == 0 {
		return path, nil
	}
	command := exec.CommandContext(ctx, path, "--version")
	if pkg.refusesRoot {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
	}
	banner, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s does not run (%w)", path, err)
	}
	if match := majorVersion.FindSubmatch(banner); match != nil {
		if major, _ := strconv.Atoi(string(match[1])); major >= pkg.minMajor {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not version %d.0 or later", path, pkg.minMajor)
}

// install fills prefix unless it is complete. A conda prefix cannot be moved, so a mark written last stands in for
// an atomic rename.
func (pkg condaPackage) install(ctx context.Context, prefix string, progress io.Writer) error {
	mark := filepath.Join(prefix, ".complete")
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	installer, err := findInstaller()
	if err != nil {
		return err
	}
	fmt.Fprintf(progress, "Installing %s from conda-forge into %s (only this once) ", pkg.spec, prefix)
	defer showDots(progress)()
	log, err := claimLog(ctx, prefix+".log")
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	args := []string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	p, err := spawn(exec.Command(installer, append(args, strings.Fields(pkg.spec)...)...), log)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		p.kill()
		return ctx.Err()
	case <-p.exited:
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w (see %s)", installer, p.err, log.Name())
	}
	return WritePrivateFile(mark, nil)
}

func findInstaller() (string, error) {
	installers := []string{"micromamba", "mamba", "conda"}
	for _, installer := range installers {
		if path, err := exec.LookPath(installer); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("none of %s is on the PATH", strings.Join(installers, ", "))
}

// showDots writes a dot a second until the returned function ends the line.
func showDots(progress io.Writer) (end func()) {
	stop := make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(time.Second):
				fmt.Fprint(progress, ".")
			}
		}
	}()
	return func() {
		stop <- struct{}{}
		fmt.Fprintln(progress)
	}
}
