! Leaks 100 arrays of 5,000 bytes from one subroutine.
subroutine leak()
    real(4), pointer, volatile :: values(:)
    do i = 1, 100
        allocate(values(1250))
    end do
end subroutine

program heap
    call leak()
end program
