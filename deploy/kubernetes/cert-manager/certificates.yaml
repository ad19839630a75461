apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: hindspan-root
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hindspan-ca
spec:
  isCA: true
  commonName: hindspan-ca
  secretName: hindspan-ca
  duration: 87600h # ten years
  privateKey: {algorithm: ECDSA, rotationPolicy: Never} # a Collector reads its CA only when it starts
  issuerRef: {name: hindspan-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: hindspan
spec:
  ca: {secretName: hindspan-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hindspan-agent
spec:
  dnsNames: [hindspan-agent]
  usages: [digital signature, client auth]
  secretName: hindspan-agent
  privateKey: {algorithm: ECDSA}
  issuerRef: {name: hindspan}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hindspan-converter
spec:
  dnsNames: [hindspan-converter]
  usages: [digital signature, server auth]
  secretName: hindspan-converter
  privateKey: {algorithm: ECDSA}
  issuerRef: {name: hindspan}
