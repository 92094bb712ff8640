! A parallel loop with a lock and a critical section, through Fortran's entry points.
program total
    use omp_lib
    implicit none
    integer(omp_lock_kind) :: lock
    integer :: i, by_lock, by_section, reduced
    by_lock = 0
    by_section = 0
    reduced = 0
    call omp_init_lock(lock)
    !$omp parallel do num_threads(3) reduction(+:reduced) schedule(dynamic)
    do i = 1, 1000
        call omp_set_lock(lock)
        by_lock = by_lock + 1
        call omp_unset_lock(lock)
        !$omp critical
        by_section = by_section + 2
        !$omp end critical
        reduced = reduced + i
    end do
    print '(i0, 1x, i0, 1x, i0)', by_lock, by_section, reduced
end program
