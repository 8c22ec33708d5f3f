# The fields that a patch may have, in any supported release. Those of kubeadm are known up to Kubernetes 1.34, and the
# others up to 1.37. Where a field has a list here, that names the fields within it or within its items.
InitConfiguration:
  [{bootstrapTokens: [description, expires, groups, token, ttl, usages]}, certificateKey, dryRun,
  {localAPIEndpoint: &endpoint [advertiseAddress, bindPort]},
  {nodeRegistration: &registration [criSocket, ignorePreflightErrors, imagePullPolicy, imagePullSerial, kubeletExtraArgs,
  name, taints]}, {patches: [directory]}, skipPhases,
  {timeouts: &timeouts [controlPlaneComponentHealthCheck, discovery, etcdAPICall, kubeletHealthCheck, kubernetesAPICall,
  tlsBootstrap, upgradeManifests]}]
JoinConfiguration:
  [caCertPath, {controlPlane: [certificateKey, {localAPIEndpoint: *endpoint}]},
  {discovery: [bootstrapToken, file, timeout, tlsBootstrapToken]}, dryRun, {nodeRegistration: *registration},
  {patches: [directory]}, skipPhases, {timeouts: *timeouts}]
ClusterConfiguration:
  [{apiServer: [certSANs, extraArgs, extraEnvs, {extraVolumes: &volume [hostPath, mountPath, name, pathType, readOnly]},
  timeoutForControlPlane]}, caCertificateValidityPeriod, certificatesDir, certificateValidityPeriod, clusterName,
  controlPlaneEndpoint, {controllerManager: &component [extraArgs, extraEnvs, {extraVolumes: *volume}]},
  {dns: [disabled, imageRepository, imageTag]}, encryptionAlgorithm,
  {etcd: [external, {local: [dataDir, extraArgs, extraEnvs, imageRepository, imageTag, peerCertSANs, serverCertSANs]}]},
  featureGates, imageRepository, kubernetesVersion, {networking: [dnsDomain, podSubnet, serviceSubnet]},
  {proxy: [disabled]}, {scheduler: *component}]
KubeletConfiguration:
  [address, allowedUnsafeSysctls, {authentication: [{anonymous: [enabled]}, {webhook: [cacheTTL, enabled]}, {x509:
  [clientCAFile]}]}, {authorization: [mode, {webhook: [cacheAuthorizedTTL, cacheUnauthorizedTTL]}]}, cgroupDriver,
  cgroupRoot, cgroupsPerQOS, clusterDNS, clusterDomain, configMapAndSecretChangeDetectionStrategy, containerLogMaxFiles,
  containerLogMaxSize, containerLogMaxWorkers, containerLogMonitorInterval, containerRuntimeEndpoint, contentType,
  cpuCFSQuota, cpuCFSQuotaPeriod, cpuManagerPolicy, cpuManagerPolicyOptions, cpuManagerReconcilePeriod,
  {crashLoopBackOff: [maxContainerRestartPeriod]}, defaultPodSysctls, enableContentionProfiling,
  enableControllerAttachDetach, enableDebugFlagsHandler, enableDebuggingHandlers, enableProfilingHandler, enableServer,
  enableSystemLogHandler, enableSystemLogQuery, enforceNodeAllocatable, eventBurst, eventRecordQPS, evictionHard,
  evictionMaxPodGracePeriod, evictionMinimumReclaim, evictionPressureTransitionPeriod, evictionSoft,
  evictionSoftGracePeriod, failCgroupV1, failSwapOn, featureGates, fileCheckFrequency, hairpinMode, healthzBindAddress,
  healthzPort, httpCheckFrequency, imageGCHighThresholdPercent, imageGCLowThresholdPercent, imageMaximumGCAge,
  imageMinimumGCAge, imagePullCredentialsVerificationPolicy, imageServiceEndpoint, iptablesDropBit,
  iptablesMasqueradeBit, kernelMemcgNotification, kubeAPIBurst, kubeAPIQPS, kubeletCgroups, kubeReserved,
  kubeReservedCgroup, localStorageCapacityIsolation, logging, makeIPTablesUtilChains, maxOpenFiles,
  maxParallelImagePulls, maxPods, memoryManagerPolicy, memoryReservationPolicy, {memorySwap: [swapBehavior]},
  memoryThrottlingFactor, mergeDefaultEvictionSettings, nodeLeaseDurationSeconds, nodeStatusMaxImages,
  nodeStatusReportFrequency, nodeStatusUpdateFrequency, oomScoreAdj, podCIDR, podLogsDir, podPidsLimit, podsPerCore,
  port, preloadedImagesVerificationAllowlist, protectKernelDefaults, providerID, qosReserved, readOnlyPort,
  registerNode, registerWithTaints, registryBurst, registryPullQPS, reservedMemory, reservedSystemCPUs, resolvConf,
  rotateCertificates, runOnce, runtimeRequestTimeout, seccompDefault, serializeImagePulls, serverTLSBootstrap,
  showHiddenMetricsForVersion, shutdownGracePeriod, shutdownGracePeriodByPodPriority, shutdownGracePeriodCriticalPods,
  singleProcessOOMKill, staticPodPath, staticPodURL, staticPodURLHeader, streamingConnectionIdleTimeout, syncFrequency,
  systemCgroups, systemReserved, systemReservedCgroup, tlsCertFile, tlsCipherSuites, tlsCurvePreferences, tlsMinVersion,
  tlsPrivateKeyFile, topologyManagerPolicy, topologyManagerPolicyOptions, topologyManagerScope, tracing,
  {userNamespaces: [idsPerPod]}, volumePluginDir, volumeStatsAggPeriod]
KubeProxyConfiguration:
  [bindAddress, bindAddressHardFail, clientConnection, clusterCIDR, configSyncPeriod, {conntrack: [maxPerCore, min,
  tcpBeLiberal, tcpCloseWaitTimeout, tcpEstablishedTimeout, udpStreamTimeout, udpTimeout]}, {detectLocal:
  [bridgeInterface, interfaceNamePrefix]}, detectLocalMode, enableProfiling, featureGates, healthzBindAddress,
  hostnameOverride, {iptables: [localhostNodePorts, masqueradeAll, masqueradeBit, minSyncPeriod, syncPeriod]}, {ipvs:
  [excludeCIDRs, minSyncPeriod, scheduler, strictARP, syncPeriod, tcpFinTimeout, tcpTimeout, udpTimeout]}, logging,
  metricsBindAddress, mode, {nftables: [masqueradeAll, masqueradeBit, minSyncPeriod, syncPeriod]}, nodePortAddresses,
  oomScoreAdj, portRange, showHiddenMetricsForVersion, windowsRunAsService, {winkernel: [enableDSR,
  forwardHealthCheckVip, networkName, rootHnsEndpointName, sourceVip]}]

# What only one of kubeadm's two formats has.
v1beta3: [/apiServer/timeoutForControlPlane, /discovery/timeout]
v1beta4:
  [/apiServer/extraEnvs, /caCertificateValidityPeriod, /certificateValidityPeriod, /controllerManager/extraEnvs,
  /dns/disabled, /dryRun, /encryptionAlgorithm, /etcd/local/extraEnvs, /nodeRegistration/imagePullSerial, /proxy,
  /scheduler/extraEnvs, /timeouts]
