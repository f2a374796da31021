# shellcheck shell=sh
# Lets Open MPI (4, then 5) start more ranks than there are cores, and in a container as root.
export OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# It otherwise waits two seconds after each job that fails, as many tests' do.
export OMPI_MCA_odls_base_sigkill_timeout=0
