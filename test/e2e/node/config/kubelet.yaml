apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: { KubeletInUserNamespace: true }
# The node has no cgroup of its own, so no limit is enforced.
cgroupsPerQOS: false
enforceNodeAllocatable: []
localStorageCapacityIsolation: false
failSwapOn: false
# The disk and the memory are the machine's, and how full they are says nothing about the node.
evictionHard: { memory.available: 1Mi }
imageGCHighThresholdPercent: 100
resolvConf: ''
volumePluginDir: /var/lib/node/volume-plugins
# Only the node's own network reaches the kubelet.
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
