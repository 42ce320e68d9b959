package deploy_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joho/godotenv"
	"go.yaml.in/yaml/v3"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
)

// manifest holds what these tests read of any Kubernetes object.
type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		Template struct {
			Spec struct{ Containers []podContainer }
		}
		Rules []routeRule
	}
}

type routeRule struct {
	Matches  []struct{ Path struct{ Value string } }
	Backends []struct {
		Name string
		Port int
	} `yaml:"backendRefs"`
	Timeouts struct{ Request string }
}

type podContainer struct {
	Image string
	Args  []string
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Env []struct {
		Name, Value string
		From        struct {
			Secret struct {
				Key      string
				Optional bool
			} `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	Readiness struct {
		Get struct{ Path, Port string } `yaml:"httpGet"`
	} `yaml:"readinessProbe"`
}

// port is a named port as ":8080".
func (c podContainer) port(name string) string {
	for _, port := range c.Ports {
		if port.Name == name {
			return fmt.Sprint(":", port.Number)
		}
	}
	return ""
}

// readKind returns the objects of one kind among the resources of a kustomization, without those of other folders.
func readKind(t *testing.T, folder, kind string) (found []manifest) {
	t.Helper()
	var kustomization struct{ Resources []string }
	apptest.Must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(folder, "kustomization.yaml"))), &kustomization))
	for _, file := range kustomization.Resources {
		if filepath.Ext(file) != ".yaml" {
			continue
		}
		decoder := yaml.NewDecoder(strings.NewReader(read(t, filepath.Join(folder, file))))
		for {
			var object manifest
			if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if object.Kind == kind {
				found = append(found, object)
			}
		}
	}
	return found
}

func (m manifest) container() podContainer { return m.Spec.Template.Spec.Containers[0] }

// kubernetesLayout is the trial's services behind the base's Gateway.
func kubernetesLayout(t *testing.T) layout {
	_, printed := makeSecrets(t, "kubernetes")
	secret, err := godotenv.Unmarshal(printed)
	apptest.Must(t, err)
	settings, err := godotenv.Read("../k8s/base/settings.env", "../k8s/trial/settings.env")
	apptest.Must(t, err)
	environment := func(containers ...podContainer) map[string]string {
		env := maps.Clone(settings)
		for _, container := range containers {
			for _, variable := range container.Env {
				from := variable.From.Secret
				if value, set := secret[from.Key]; set || from.Key == "" {
					env[variable.Name] = value + variable.Value
				} else if !from.Optional {
					t.Errorf("a pod needs %s, which deploy/secrets does not print", from.Key)
				}
			}
		}
		return env
	}
	var patch manifest
	apptest.Must(t, yaml.Unmarshal([]byte(read(t, "../k8s/base/every-service.yaml")), &patch))
	common := patch.container()

	found := layout{services: map[string]container{}, stores: map[string]bool{}}
	for _, deployment := range readKind(t, "../k8s/base", "Deployment") {
		found.services[deployment.Metadata.Name] = container{
			args: deployment.container().Args, env: environment(common, deployment.container()),
			readiness: common.port(common.Readiness.Get.Port) + common.Readiness.Get.Path,
		}
	}
	for _, store := range readKind(t, "../k8s/trial", "StatefulSet") {
		environment(store.container())
		found.stores[store.Metadata.Name] = true
	}
	ruleFor := gatewayRules(t)
	found.route = func(path string) string {
		backend := ruleFor(path).Backends[0]
		return fmt.Sprint(backend.Name, ":", backend.Port)
	}
	return found
}

// gatewayRules follows a path as a gateway does: the longest prefix of whole segments wins.
func gatewayRules(t *testing.T) func(path string) routeRule {
	prefixes := map[string]routeRule{}
	for _, rule := range readKind(t, "../k8s/base", "HTTPRoute")[0].Spec.Rules {
		for _, match := range rule.Matches {
			prefixes[strings.TrimSuffix(match.Path.Value, "/")+"/"] = rule
		}
	}
	return func(path string) routeRule { return longestPrefix(prefixes, path+"/") }
}

func TestTheGatewayCutsOffNoStreamAndNoSlowBody(t *testing.T) {
	t.Parallel()
	ruleFor := gatewayRules(t)
	slowestBody := httpapi.NewServer(nil, slog.New(slog.DiscardHandler)).ReadTimeout
	for _, route := range apptest.NewDeployment(t).Serve(app.All).Routes {
		timeout, err := time.ParseDuration(ruleFor(route.Path).Timeouts.Request)
		apptest.Must(t, err)
		if timeout != 0 && (route.LongLived || timeout <= slowestBody) {
			t.Errorf("%s %s is cut off after %s", route.Method, route.Path, timeout)
		}
	}
}

func trialLayout(t *testing.T) layout {
	found := kubernetesLayout(t)
	found.route = nginxRoute(t, "../k8s/trial/upstreams.conf")
	return found
}

func TestTheTrialRunsTheImagesThatComposeDoes(t *testing.T) {
	compose := readCompose(t)
	for _, server := range slices.Concat(readKind(t, "../k8s/trial", "StatefulSet"), readKind(t, "../k8s/trial", "Deployment")) {
		if got, want := server.container().Image, compose[server.Metadata.Name].Image; got != want {
			t.Errorf("%s is %s in the trial and %s in Compose", server.Metadata.Name, got, want)
		}
	}
}
