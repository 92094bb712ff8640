! Calls one module procedure 4000 times.
module series
contains
    subroutine add_terms(total)
        double precision, intent(inout) :: total
        integer :: i
        do i = 1, 20000
            total = total + 1 / (total + i)
        end do
    end subroutine
end module

program main
    use series
    double precision :: total = 0
    integer :: round
    do round = 1, 4000
        call add_terms(total)
    end do
    print '(f12.3)', total
end program
