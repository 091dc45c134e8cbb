import type * as models from '@kubernetes/client-node';
import { kind, type Kind } from './kind.js';
import type { KubeObject, Naming, ObjectMeta } from './object.js';

/** client-node respells these fields; the server does not. */
export type WireName<Field> = Field extends `_${infer Name}`
  ? Name
  : Field extends `x_kubernetes_${infer Rest}`
    ? `x-kubernetes-${Dashed<Rest>}`
    : Field;
export type Dashed<Name> = Name extends `${infer Head}_${infer Rest}` ? `${Head}-${Dashed<Rest>}` : Name;

/** One of client-node's model types as the JSON that really arrives: times are strings, and fields keep their names. */
export type Json<Model> = Model extends Date
  ? string
  : Model extends (infer Item)[]
    ? Json<Item>[]
    : Model extends object
      ? { [Field in keyof Model as WireName<Field>]: Json<Model[Field]> }
      : Model;

export type Builtin<Model, Name extends string = string> = Omit<Json<Model>, keyof KubeObject> & {
  apiVersion: string & Naming<{ kind: Name }>;
  kind: Name;
  metadata: ObjectMeta;
};

const v1 = <T extends KubeObject>(group: string, name: string, scope?: 'Cluster'): Kind<T> =>
  kind<T>({ group, version: 'v1', kind: name, scope });

export type ConfigMap = Builtin<models.V1ConfigMap, 'ConfigMap'>;
export const ConfigMap = v1<ConfigMap>('', 'ConfigMap');

export type Namespace = Builtin<models.V1Namespace, 'Namespace'>;
export const Namespace = v1<Namespace>('', 'Namespace', 'Cluster');

export type Node = Builtin<models.V1Node, 'Node'>;
export const Node = v1<Node>('', 'Node', 'Cluster');

export type PersistentVolumeClaim = Builtin<models.V1PersistentVolumeClaim, 'PersistentVolumeClaim'>;
export const PersistentVolumeClaim = v1<PersistentVolumeClaim>('', 'PersistentVolumeClaim');

export type Pod = Builtin<models.V1Pod, 'Pod'>;
export const Pod = v1<Pod>('', 'Pod');

export type Secret = Builtin<models.V1Secret, 'Secret'>;
export const Secret = v1<Secret>('', 'Secret');

export type Service = Builtin<models.V1Service, 'Service'>;
export const Service = v1<Service>('', 'Service');

export type ServiceAccount = Builtin<models.V1ServiceAccount, 'ServiceAccount'>;
export const ServiceAccount = v1<ServiceAccount>('', 'ServiceAccount');

export type DaemonSet = Builtin<models.V1DaemonSet, 'DaemonSet'>;
export const DaemonSet = v1<DaemonSet>('apps', 'DaemonSet');

export type Deployment = Builtin<models.V1Deployment, 'Deployment'>;
export const Deployment = v1<Deployment>('apps', 'Deployment');

export type StatefulSet = Builtin<models.V1StatefulSet, 'StatefulSet'>;
export const StatefulSet = v1<StatefulSet>('apps', 'StatefulSet');

export type CronJob = Builtin<models.V1CronJob, 'CronJob'>;
export const CronJob = v1<CronJob>('batch', 'CronJob');

export type Job = Builtin<models.V1Job, 'Job'>;
export const Job = v1<Job>('batch', 'Job');

export type Lease = Builtin<models.V1Lease, 'Lease'>;
export const Lease = v1<Lease>('coordination.k8s.io', 'Lease');

export type CustomResourceDefinition = Builtin<models.V1CustomResourceDefinition, 'CustomResourceDefinition'>;
export const CustomResourceDefinition = v1<CustomResourceDefinition>(
  'apiextensions.k8s.io',
  'CustomResourceDefinition',
  'Cluster',
);

export type Ingress = Builtin<models.V1Ingress, 'Ingress'>;
export const Ingress = v1<Ingress>('networking.k8s.io', 'Ingress');

export type NetworkPolicy = Builtin<models.V1NetworkPolicy, 'NetworkPolicy'>;
export const NetworkPolicy = v1<NetworkPolicy>('networking.k8s.io', 'NetworkPolicy');

export type ClusterRole = Builtin<models.V1ClusterRole, 'ClusterRole'>;
export const ClusterRole = v1<ClusterRole>('rbac.authorization.k8s.io', 'ClusterRole', 'Cluster');

export type ClusterRoleBinding = Builtin<models.V1ClusterRoleBinding, 'ClusterRoleBinding'>;
export const ClusterRoleBinding = v1<ClusterRoleBinding>('rbac.authorization.k8s.io', 'ClusterRoleBinding', 'Cluster');

export type Role = Builtin<models.V1Role, 'Role'>;
export const Role = v1<Role>('rbac.authorization.k8s.io', 'Role');

export type RoleBinding = Builtin<models.V1RoleBinding, 'RoleBinding'>;
export const RoleBinding = v1<RoleBinding>('rbac.authorization.k8s.io', 'RoleBinding');

/** By kind, the `apiVersion` and the type of each of these. */
export interface BuiltinKinds {
  ConfigMap: ['v1', ConfigMap];
  Namespace: ['v1', Namespace];
  Node: ['v1', Node];
  PersistentVolumeClaim: ['v1', PersistentVolumeClaim];
  Pod: ['v1', Pod];
  Secret: ['v1', Secret];
  Service: ['v1', Service];
  ServiceAccount: ['v1', ServiceAccount];
  DaemonSet: ['apps/v1', DaemonSet];
  Deployment: ['apps/v1', Deployment];
  StatefulSet: ['apps/v1', StatefulSet];
  CronJob: ['batch/v1', CronJob];
  Job: ['batch/v1', Job];
  Lease: ['coordination.k8s.io/v1', Lease];
  CustomResourceDefinition: ['apiextensions.k8s.io/v1', CustomResourceDefinition];
  Ingress: ['networking.k8s.io/v1', Ingress];
  NetworkPolicy: ['networking.k8s.io/v1', NetworkPolicy];
  ClusterRole: ['rbac.authorization.k8s.io/v1', ClusterRole];
  ClusterRoleBinding: ['rbac.authorization.k8s.io/v1', ClusterRoleBinding];
  Role: ['rbac.authorization.k8s.io/v1', Role];
  RoleBinding: ['rbac.authorization.k8s.io/v1', RoleBinding];
}
