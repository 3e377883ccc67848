// Package harness offers Shoal's cluster, add-ons, holds and timelines to Go tests written with
// sigs.k8s.io/e2e-framework and Gomega.
//
// A [Cluster] is an e2e-framework cluster provider built on the kind library. [Cluster.Features] turns scenario
// files into features. [Cluster.NewCase] gives a test a recorded namespace of its own, in which it installs a
// chart behind a [Hold] and asserts on the timeline with [HaveSeen] and [HaveSeenInOrder].
//
// The tests need a container engine, and Go to build Shoal's helper image. The SHOAL_ variables apply as
// they do to the shoal command, which runs on the same engine.
package harness
