package plan_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

func release(t *testing.T, documents ...string) *plan.Release {
	result := &render.Result{}
	for i, document := range documents {
		read, err := kube.Documents([]byte(document))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		result.Contents, result.Install = append(result.Contents, read[0].JSON), append(result.Install, render.Document{Content: i})
	}
	r, err := (&plan.Decoder{Result: result, Namespace: "default"}).Release(result.Install, deployer.Helm(3))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return r
}

func TestAPodsNeedsComeInTheOrderInWhichTheyStopIt(t *testing.T) {
	pod := release(t, `
apiVersion: v1
kind: Pod
spec:
  serviceAccountName: account
  containers:
    - envFrom: [configMapRef: {name: variables}, secretRef: {name: spare, optional: true}]
      volumeMounts: [name: projected]
  volumes:
    - {name: projected, projected: {sources: [secret: {name: files}]}}
    - {name: unmounted, secret: {secretName: unused}}
    - {name: data, persistentVolumeClaim: {claimName: data}}`).Ordinary[0]
	NewWithT(t).Expect(fmt.Sprint(pod.Required())).
		To(Equal("[ServiceAccount/account PersistentVolumeClaim/data Secret/files ConfigMap/variables]"))
}

func TestWhatAnUninstallLeavesBehind(t *testing.T) {
	secret := func(name, annotations string) string {
		return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, annotations: {%s}}", name, annotations)
	}
	r := release(t,
		secret("ordinary", `note: "it\u00e2\u0080\u0099s"`),
		secret("kept", "helm.sh/resource-policy: keep"),
		secret("hook", "helm.sh/hook: pre-install"),
		secret("tidy", "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded"),
		secret("unrun", "helm.sh/hook: test"),
		secret("skipped", "helm.sh/hook: pre-instal"))
	g := NewWithT(t)
	g.Expect(fmt.Sprint(r.LeftBehind())).To(Equal("[Secret/kept Secret/hook]"))
	g.Expect(r.Unchecked).To(ConsistOf(HavePrefix("Secret/skipped, which Helm skips")))
}
