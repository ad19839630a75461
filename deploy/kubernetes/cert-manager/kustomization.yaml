# For one cluster that has cert-manager, in place of deploy/certificates. It renews the two Secrets by itself.
namespace: hindspan
resources: [certificates.yaml]
