//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/live/inspect"
	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/live/runner"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
	"github.com/helm-shoal/shoal/harness/internal/sys/progress"
	"github.com/helm-shoal/shoal/harness/internal/trial/run"
)

// visit is to one case that has ended, and is still in the cluster.
type visit struct {
	t *testing.T
	*WithT
	scenario.Case
	lab             *lab.Lab
	namespace, name string
	scope           inspect.Scope
	// failure is the last error of Helm's in the case, or the zero Entry.
	failure timeline.Entry
}

// visitEach runs the cases, and gives each a test of its own. A case that has not gone as it should fails that.
func visitEach(t *testing.T, cases []scenario.Case, do func(visit)) image.Table {
	how := run.Run{
		Lab:     lab.Options{Log: progress.New(io.Discard), Parallel: 9},
		Out:     t.TempDir(),
		Reports: func(string, *results.Run) error { return nil },
	}
	type attempt struct {
		results.Key
		number int
	}
	type ending struct {
		results.Result
		failure timeline.Entry
	}
	var mu sync.Mutex
	endings := map[attempt]ending{}
	var images image.Table
	_, err := how.With(t.Context(), cases, func(r *runner.Runner, _ *results.Folder) error {
		images = r.Lab.Images.Table
		r.Look = func(c scenario.Case, namespace string) {
			mu.Lock()
			ended := endings[attempt{results.Of(c, c.Stages[0]).Key(), c.Attempt}]
			mu.Unlock()
			name := fmt.Sprintf("%s.%s.%s%d", c.Scenario.Name, c.Variant.Name, c.Via.Name(), c.Stages[0].Helm)
			t.Run(fmt.Sprint(name, " ", c.Attempt), func(t *testing.T) {
				v := visit{t: t, WithT: NewWithT(t), Case: c, lab: r.Lab, namespace: namespace, name: name}
				v.scope.Namespace = namespace
				v.failure = ended.failure
				lacksImage := nameOf(c) == "everyday/image" && strings.HasPrefix(ended.Cause, "an image is missing")
				v.Expect(ended.Verdict.AsExpected() || lacksImage).To(BeTrue(), "%s: %s", ended.Verdict, ended.Cause)
				do(v)
			})
		}
		return r.Run(t.Context(), cases, func(result results.Result, entries []timeline.Entry) error {
			ended := ending{Result: result}
			for _, e := range entries {
				if e.Type == timeline.Helm && e.Status == timeline.Failed {
					ended.failure = e
				}
			}
			mu.Lock()
			defer mu.Unlock()
			endings[attempt{result.Key(), result.Attempt}] = ended
			return nil
		})
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return images
}

func (v visit) failedStep() scenario.Step { return v.Stages[0].Steps[v.failure.Step-1] }

// shell runs commands as a user would: with the real helm of the case's major, in the case's namespace, and in a folder
// that `shoal export` has filled.
func (v visit) shell(commands string) string {
	ctx, cancel := context.WithTimeout(v.t.Context(), 3*time.Minute)
	defer cancel()
	folder := v.t.TempDir()
	if v.Scenario.BuiltIn {
		v.export(folder)
	}
	config, err := clientcmd.LoadFromFile(v.lab.Kubeconfig())
	v.Expect(err).NotTo(HaveOccurred())
	config.Contexts[config.CurrentContext].Namespace = v.namespace
	kubeconfig := filepath.Join(folder, "kubeconfig")
	v.Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())

	path := os.Getenv("PATH")
	if v.Stages[0].Helm == 4 {
		helm3, err := exec.LookPath("helm")
		v.Expect(err).NotTo(HaveOccurred())
		path = filepath.Join(filepath.Dir(helm3), "helm4") + string(filepath.ListSeparator) + path
	}
	shell := proc.Command(ctx, "sh", "-ec", commands)
	shell.Dir = folder
	shell.Env = append(os.Environ(), "HOME="+folder, "KUBECONFIG="+kubeconfig, "PATH="+path)
	output, err := shell.CombinedOutput()
	v.Expect(err).NotTo(HaveOccurred(), "%s\n%s", commands, output)
	return string(output)
}

// export gives the files this run's images and the case's namespace.
func (v visit) export(folder string) {
	_, err := scenario.Export(v.Scenario.Name, folder)
	v.Expect(err).NotTo(HaveOccurred())
	v.Expect(filepath.WalkDir(folder, func(name string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(name)
		text = bytes.ReplaceAll(text, []byte("${namespace}"), []byte(v.namespace))
		return errors.Join(err, os.WriteFile(name, v.lab.Images.Rewrite(text), 0o600))
	})).To(Succeed())
}
