# Generated from src/types by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterserviceversions.operators.coreos.com
spec:
  group: operators.coreos.com
  scope: Namespaced
  names:
    kind: ClusterServiceVersion
    listKind: ClusterServiceVersionList
    plural: clusterserviceversions
    singular: clusterserviceversion
    shortNames:
      - csv
      - csvs
    categories:
      - olm
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - displayName
                - install
              description: The record of an installed operator. Deleting it, and its Subscription, removes the operator.
              properties:
                displayName:
                  type: string
                version:
                  type: string
                release:
                  type: string
                replaces:
                  description: The version that was installed before this one.
                  type: string
                minKubeVersion:
                  type: string
                install:
                  type: object
                  required:
                    - strategy
                  properties:
                    strategy:
                      type: string
                    spec:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                installModes:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - supported
                    properties:
                      type:
                        type: string
                      supported:
                        type: boolean
                customresourcedefinitions:
                  type: object
                  properties:
                    owned:
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - version
                          - kind
                        properties:
                          name:
                            type: string
                          version:
                            type: string
                          kind:
                            type: string
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - version
                          - kind
                        properties:
                          name:
                            type: string
                          version:
                            type: string
                          kind:
                            type: string
                        x-kubernetes-preserve-unknown-fields: true
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                phase:
                  type: string
                  description: '`Succeeded` once every object is applied and the Deployments are available.'
                reason:
                  type: string
                message:
                  type: string
                lastTransitionTime:
                  type: string
                  format: date-time
                lastUpdateTime:
                  type: string
                  format: date-time
                conditions:
                  description: The latest phases, oldest first.
                  type: array
                  items:
                    type: object
                    properties:
                      phase:
                        type: string
                        description: '`Succeeded` once every object is applied and the Deployments are available.'
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      lastUpdateTime:
                        type: string
                        format: date-time
              x-kubernetes-preserve-unknown-fields: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Display
          jsonPath: .spec.displayName
        - type: string
          name: Version
          jsonPath: .spec.version
        - type: string
          name: Release
          jsonPath: .spec.release
        - type: string
          name: Replaces
          jsonPath: .spec.replaces
        - type: string
          name: Phase
          jsonPath: .status.phase
