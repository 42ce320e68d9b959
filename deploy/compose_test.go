package deploy_test

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/joho/godotenv"
	"go.yaml.in/yaml/v3"

	"github.com/orderfeed/orderfeed/app/apptest"
)

type composeService struct {
	Image       string
	Command     []string
	Environment map[string]string
	EnvFiles    []struct{ Path string } `yaml:"env_file"`
	Ports       []string
	Volumes     []string
	Healthcheck struct{ Test []string }
}

// makeSecrets runs a copy of deploy/secrets, and returns the folder that it took for the repository and what it printed.
func makeSecrets(t *testing.T, kind string) (root, printed string) {
	t.Helper()
	root = t.TempDir()
	apptest.Must(t, os.CopyFS(filepath.Join(root, "deploy"), os.DirFS(".")))
	output, err := exec.Command("sh", filepath.Join(root, "deploy", "secrets"), kind).Output()
	apptest.Must(t, err)
	return root, string(output)
}

// innermostVariable is ${NAME:?message} or ${NAME:-default}.
var innermostVariable = regexp.MustCompile(`\$\{(\w+):([?-])([^${}]*)\}`)

// readCompose fills in the file's variables from a new .env.
func readCompose(t *testing.T) map[string]composeService {
	t.Helper()
	root, _ := makeSecrets(t, "compose")
	secrets, err := godotenv.Read(filepath.Join(root, ".env"))
	apptest.Must(t, err)
	var file struct{ Services map[string]composeService }
	apptest.Must(t, yaml.Unmarshal([]byte(readFilledIn(t, "../docker-compose.yml", secrets)), &file))
	for name, service := range file.Services {
		if len(service.EnvFiles) == 0 {
			continue
		}
		// The first file has the defaults, and the others are the user's.
		env, err := godotenv.Unmarshal(readFilledIn(t, "../"+service.EnvFiles[0].Path, secrets))
		apptest.Must(t, err)
		maps.Copy(env, service.Environment)
		service.Environment = env
		file.Services[name] = service
	}
	return file.Services
}

// readFilledIn replaces the variables in a file as Compose does.
func readFilledIn(t *testing.T, path string, variables map[string]string) string {
	t.Helper()
	text := read(t, path)
	for innermostVariable.MatchString(text) {
		match := innermostVariable.FindStringSubmatch(text)
		name, required, fallback := match[1], match[2] == "?", match[3]
		if required && variables[name] == "" {
			t.Fatalf("%s needs %s, which deploy/secrets does not write", path, name)
		}
		text = strings.ReplaceAll(text, match[0], cmp.Or(variables[name], fallback))
	}
	return text
}

func composeLayout(t *testing.T) layout {
	services := readCompose(t)
	found := layout{services: map[string]container{}, route: nginxRoute(t, "front-door/upstreams.conf"), stores: map[string]bool{}}
	for name, service := range services {
		if len(service.Command) > 0 {
			probe := service.Healthcheck.Test[len(service.Healthcheck.Test)-1]
			readiness := strings.TrimPrefix(probe, "http://127.0.0.1")
			found.services[name] = container{args: service.Command, env: service.Environment, readiness: readiness}
		} else {
			found.stores[name] = true
		}
	}
	return found
}

// nginxRoute follows a path as the front door does: the longest prefix wins.
func nginxRoute(t *testing.T, upstreamsFile string) func(string) string {
	upstreams, prefixes := map[string]string{}, map[string]string{}
	for _, match := range regexp.MustCompile(`upstream (\w+) \{.*server ([\w:]+)`).FindAllStringSubmatch(read(t, upstreamsFile), -1) {
		upstreams[match[1]] = match[2]
	}
	location := regexp.MustCompile(`location (/\S*) \{ proxy_pass http://(\w+);`)
	for _, match := range location.FindAllStringSubmatch(read(t, "front-door/nginx.conf"), -1) {
		prefixes[match[1]] = upstreams[match[2]]
	}
	return func(path string) string { return longestPrefix(prefixes, path) }
}

func TestComposePublishesOnlyOnLoopbackAndMountsFilesThatExist(t *testing.T) {
	for name, service := range readCompose(t) {
		for _, port := range service.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s", name, port)
			}
		}
		for _, volume := range service.Volumes {
			if source, _, _ := strings.Cut(volume, ":"); strings.HasPrefix(source, "./") {
				_, err := os.Stat(filepath.Join("..", source))
				apptest.Must(t, err)
			}
		}
	}
}

func TestSecretsAreNewPrivateAndNeverOverwritten(t *testing.T) {
	root, _ := makeSecrets(t, "compose")
	path := filepath.Join(root, ".env")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("want a file that only its owner reads; got %v, %v", info, err)
	}
	first := read(t, path)
	apptest.Must(t, exec.Command("sh", filepath.Join(root, "deploy", "secrets"), "compose").Run())
	if read(t, path) != first {
		t.Error("a second run replaced the secrets")
	}
	_, printed := makeSecrets(t, "kubernetes")
	secrets, err := godotenv.Unmarshal(first)
	apptest.Must(t, err)
	for secret := range maps.Values(secrets) {
		if len(secret) < 32 || strings.Count(first+printed, secret) != 1 {
			t.Errorf("the secret %s is short or used twice", secret)
		}
	}
}
